primary_config: source-inference-primary-v1.yml
sensitivity_configs: source-inference-sensitivity-*.yml
seed: null
