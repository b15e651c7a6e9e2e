resamples: 100
level: 0.9
seed: 0
