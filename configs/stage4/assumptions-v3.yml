# Stage 4, ours and not the study's: what happens to the pools when the study's assumptions fail?
phase: assumptions-v3
protocol: ../protocols/assumptions-v3.md
stage: 4
seed: 270102863
pilot_seed: 270102003
bootstrap_seed: 270102996
histories: [100, 400]
test: 1000
repetitions: 20
control_repetitions: {100: 700, 400: 200} # by history, for G1
level: 0.9834 # 5% shared among three gates
margins: {control: 0.001, behind: 0.004, ratio: 0.5, floor: 0.001}
coverage:
  worlds: [control, gaps, shared-layer]
  train: 400
  intervals: 100
  resamples: 12
  level: 0.9

control:
  name: control
  title: The study's world
  breaks: Nothing. Disjoint groups of equal, calibrated forecasters answer every question.
  groups: [5, 3, 2, 1, 1]
  overlap: [0.75]
  strength: [0.45]

# Each world is the control, but for the keys that it gives; the protocol defines them. To add one, add an item.
# A list repeats: overlap over the groups, and strength, confidence and bias over the forecasters.
worlds:
  - name: gaps
    title: Gaps
    breaks: Many forecasts are missing, at random.
    gaps: 0.45
  - name: newcomers
    title: No history
    breaks: Some forecasters first appear on the test questions.
    newcomers: [0, 5, 10]
  - name: unequal-skill
    title: Unequal skill
    breaks: Signals differ in strength, within groups as well as between them.
    strength: [0.35, 0.55, 0.45, 0.25, 0.65]
  - name: confidence
    title: Wrong confidence
    breaks: Some forecasters overstate their evidence, and some understate it.
    confidence: [1.8, 0.55, 1.2, 2.2, 0.8]
  - name: bias
    title: Bias
    breaks: Forecasters lean one way, most of them toward yes.
    bias: [0.7, 0.2, -0.3, 0.9, 0.4]
  - name: rare-outcome
    title: A rare outcome
    breaks: Few questions resolve yes, and the forecasters know it.
    prior: 0.12
  - name: shared-layer
    title: A shared layer
    breaks: Part of the noise is common to everyone.
    shared: 0.3
  - name: unequal-overlap
    title: Unequal overlap
    breaks: Some groups are tight, and others loose.
    overlap: [0.35, 0.92, 0.65]
  - name: overlapping-sources
    title: No disjoint groups
    breaks: Each forecaster reads a run of sources, most of which the next one reads too.
    window: 5
  - name: two-sources
    title: Two sources each
    breaks: Each forecaster draws on their group's source, and on a second that cuts across the groups.
    second_sources: 3
  - name: rounded
    title: Rounded forecasts
    breaks: Forecasts come in tenths, and some are exactly 0 or 1.
    rounding: 10
  - name: wide
    title: A wide crowd
    breaks: There are more forecasters than the shorter history has questions.
    groups: [45, 30, 18, 10, 5, 1, 1]
  - name: related-questions
    title: Related questions
    breaks: The history comes in events, whose questions share an outcome and most of their noise.
    event_size: 4
    event_overlap: 0.8
  - name: copies-and-guessers
    title: Copies and guessers
    breaks: Some columns repeat one forecaster, and others know nothing.
    copies: 8
    guessers: 6
  - name: heavy-tails
    title: Heavy tails
    breaks: On some questions, everyone's noise is far larger than usual.
    tail_degrees: 3.5
  - name: regrouping
    title: Groups that change
    breaks: The groups change midway through the history, and test questions follow the new ones.
    earlier_groups: [1, 1, 2, 3, 5]
  - name: everything
    title: All at once
    breaks: All of the above, except the wide crowd, the lack of disjoint groups and the second sources.
    gaps: 0.45
    newcomers: [0, 5, 10]
    strength: [0.35, 0.55, 0.45, 0.25, 0.65]
    confidence: [1.8, 0.55, 1.2, 2.2, 0.8]
    bias: [0.7, 0.2, -0.3, 0.9, 0.4]
    prior: 0.12
    shared: 0.3
    overlap: [0.35, 0.92, 0.65]
    rounding: 10
    event_size: 4
    event_overlap: 0.8
    copies: 8
    guessers: 6
    tail_degrees: 3.5
    earlier_groups: [1, 1, 2, 3, 5]
