resolved: 100
seed: 0
