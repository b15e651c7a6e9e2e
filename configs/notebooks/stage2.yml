configs: exploratory-stress-*.yml
seed: null
