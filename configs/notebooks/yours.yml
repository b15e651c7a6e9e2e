file: null
options: {}
costs: null
out: null
