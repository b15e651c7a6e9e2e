# Stage 3, frozen follow-up: do learned groups repair the nine-plus-one failure?
phase: source-inference-primary-v1
protocol: protocols/stage-3.md
stage: 3
seed: 95174300
bootstrap_seed: 95174999
train: 400
test: 5000
repetitions: 30
level: 0.975
conditions:
  - {partition: [9, 1], overlap: 0.9, strength: 0.5}
gates:
  - {against: scalar, below: 0}
  - {against: oracle, below: 0.01}
