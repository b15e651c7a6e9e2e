config: stage4/drift-v1.yml
lock: null
seed: 270102002
steps: 12
