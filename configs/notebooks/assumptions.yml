config: stage4/assumptions-v3.yml
lock: locks/assumptions-v3.json
seed: null
superseded: locks/assumptions-earlier-gates.csv
