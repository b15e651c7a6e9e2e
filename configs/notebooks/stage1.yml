config: production-primary-v1.yml
seed: null
