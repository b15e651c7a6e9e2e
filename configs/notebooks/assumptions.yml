config: stage4/assumptions-v1.yml
lock: locks/assumptions-v1.json
seed: null
