partition: [9, 1]
overlap: 0.9
strength: 0.5
questions: 20000
lesson_seed: 2
configs: exploratory-stress-*.yml
seed: null
