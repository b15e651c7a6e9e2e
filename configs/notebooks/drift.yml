config: stage4/drift-v2.yml
lock: locks/drift-v2.json
seed: null
steps: 12
