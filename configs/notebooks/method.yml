train: [25, 50, 100, 200, 400]
repetitions: 30
seed: 0
worlds: [The study's world, Gaps, A shared layer, No disjoint groups]
pools: {} # for example {My method: "mine.py:MyPool"}, with mine.py in configs/
