file: null
options: {}
out: null
