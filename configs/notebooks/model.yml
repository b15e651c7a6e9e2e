forecasters: 10
overlap: 0.5
strength: 0.5
crowd_says: 0.6
loner_says: 0.1
questions: 20000
seed: 1
