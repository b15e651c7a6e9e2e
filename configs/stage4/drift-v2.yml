# Ours, not the study's: what is left when forecasters, their calibration and their sources drift?
phase: drift-v2
protocol: ../protocols/drift-v2.md
stage: 4
seed: 270102742
pilot_seed: 270102002
bootstrap_seed: 270102998
before: 400 # resolved questions before the change begins
since: [0, 30, 100, 300] # and after it, when each method is tested
spell: 25 # questions between one step of a change and the next
test: 100 # open questions
windows: [30, 100, 300] # a learned peer tries each, and the whole record
repetitions: 10
level: 0.9834 # 5% shared among three gates
margins: {control: 0.0005, behind: 0.015, ratio: 0.6, floor: 0.001}
recovered: 0.015

control:
  name: steady
  title: A steady crowd
  breaks: Nothing. It is the study's kind of crowd, and stays so.
  groups: [6, 3, 1, 1, 1]
  overlap: [0.8]
  strength: [0.5]

# Each world starts as the control, but for the keys that it gives; the protocol defines them.
# Each spell takes the next of `steps`, and keeps what the earlier ones changed. To add a world, add an item.
worlds:
  - name: regrouping
    title: Groups re-form at once
    breaks: Most of those who stood alone join a group, and the large group splits.
    steps: [{groups: [1, 2, 1, 4, 4]}]
  - name: slow-regrouping
    title: Groups re-form slowly
    breaks: The old groups loosen until they are gone, and the same new ones tighten.
    steps:
      [{overlap: [0.6]}, {overlap: [0.4]}, {overlap: [0.2]}, {overlap: [0.0], groups: [1, 2, 1, 4, 4]},
       {overlap: [0.2]}, {overlap: [0.4]}, {overlap: [0.6]}, {overlap: [0.8]}]
  - name: wandering
    title: Traits wander
    breaks: Everyone's skill, confidence and bias take a random walk, which never ends.
    wander: 0.1
  - name: broken-feed
    title: A feed breaks
    breaks: One independent forecaster's answers start to arrive under the wrong questions.
    steps: [{broken: [10]}]
  - name: turnover
    title: People leave and join
    breaks: Three leave. Four join, of whom three only echo the large group.
    absent: [3, 4, 5, 11]
    steps: [{absent: [6, 7, 9]}]
  - name: everything
    title: All together
    breaks: Groups re-form, a feed breaks, and people leave and join, all at once. Then traits wander.
    absent: [3, 4, 5, 11]
    steps: [{groups: [1, 2, 1, 4, 4], broken: [10], absent: [6, 7, 9]}]
    wander: 0.1
