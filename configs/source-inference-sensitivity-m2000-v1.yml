# Stage 3, descriptive: the group learner across partitions and overlaps.
phase: source-inference-sensitivity-m2000-v1
protocol: protocols/stage-3.md
stage: 3
seed: 95174402
bootstrap_seed: 95174999
train: 2000
test: 2000
repetitions: 12
level: 0.95
grid:
  partitions: [[9, 1], [5, 5], [4, 3, 2, 1]]
  overlaps: [0, 0.5, 0.9, 1]
  strengths: [0.5]
