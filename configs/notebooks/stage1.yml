forecasters: 10
overlap: 0.5
strength: 0.5
questions: 400
lesson_seed: 1
config: production-primary-v1.yml
seed: null
