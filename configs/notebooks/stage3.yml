partition: [5, 3, 1, 1]
overlap: 0.6
strength: 0.5
questions: 400
lesson_seed: 3
primary_config: source-inference-primary-v1.yml
sensitivity_configs: source-inference-sensitivity-*.yml
seed: null
