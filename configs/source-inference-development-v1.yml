# Stage 3's pilot: it checks that the code runs, and is left out of every count and inference.
phase: source-inference-development-v1
protocol: protocols/stage-3.md
stage: 3
seed: 95174200
bootstrap_seed: 95174999
train: 100
test: 100
repetitions: 2
level: 0.975
conditions:
  - {partition: [9, 1], overlap: 0.9, strength: 0.5}
