# Stage 2, exploratory: crowds split between sources.
phase: exploratory-stress-groups-m200-v1
protocol: protocols/stages-1-and-2.md
stage: 2
seed: 84173101
train: 200
test: 2000
repetitions: 12
level: 0.95
grid:
  partitions: [[9, 1], [5, 5], [4, 3, 2, 1]]
  overlaps: [0, 0.5, 0.9, 1]
  strengths: [0.5]
