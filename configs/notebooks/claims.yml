first_config: production-primary-v1.yml
stress_config: exploratory-stress-groups-m5000-v1.yml
third_config: source-inference-primary-v1.yml
seed: 2027
seeds: 200
intervals: 2000
repetitions: [30, 12, 8]
sizes: [4, 10, 40]
overlaps: [0.25, 0.5, 0.9]
histories: [12, 25, 50, 100, 200, 400, 800]
fits: 100
