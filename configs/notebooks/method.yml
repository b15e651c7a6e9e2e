pools: {} # for example {My method: "mine.py:MyPool"}, with mine.py in configs/
study_config: source-inference-primary-v1.yml
worlds_config: stage4/assumptions-v3.yml
history: 400
repetitions: 3
