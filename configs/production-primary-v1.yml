# Stage 1, frozen: can one learned discount correct for evenly shared evidence?
phase: production-primary-v1
protocol: protocols/stages-1-and-2.md
stage: 1
seed: 73190842
train: 200
test: 10000
repetitions: 30
level: 0.975
conditions:
  - {name: primary-n10-rho05-a05, partition: [10], overlap: 0.5, strength: 0.5}
# The study states no gate for this stage; these are our reading of its two comparisons.
gates:
  - {against: arithmetic_mean, below: 0}
  - {against: independent, below: 0}
