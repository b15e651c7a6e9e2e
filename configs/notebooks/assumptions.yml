config: stage4/assumptions-v3.yml
lock: locks/assumptions-v2.json
seed: 270102003
superseded: locks/assumptions-earlier-gates.csv
