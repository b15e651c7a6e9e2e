config: stage4/assumptions-v2.yml
lock: locks/assumptions-v2.json
seed: null
superseded: locks/assumptions-v1-gates.csv
