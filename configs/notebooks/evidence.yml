configs:
  - production-primary-v1.yml
  - exploratory-stress-*.yml
  - source-inference-primary-v1.yml
  - source-inference-sensitivity-*.yml
lock: locks/study.json
