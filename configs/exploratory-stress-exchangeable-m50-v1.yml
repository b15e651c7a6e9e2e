# Stage 2, exploratory: crowds with one shared source.
phase: exploratory-stress-exchangeable-m50-v1
protocol: protocols/stages-1-and-2.md
stage: 2
seed: 84173000
train: 50
test: 1000
repetitions: 8
level: 0.95
grid:
  partitions: [[2], [5], [10], [20]]
  overlaps: [0, 0.1, 0.25, 0.5, 0.75, 1]
  strengths: [0.5, 1]
