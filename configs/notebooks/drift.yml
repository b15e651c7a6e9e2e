config: stage4/drift-v1.yml
lock: locks/drift-v1.json
seed: null
steps: 12
