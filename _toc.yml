format: jb-book
root: index
parts:
  - caption: The study
    chapters:
      - file: article
      - file: notebooks/scorecard
  - caption: The study, step by step
    chapters:
      - file: notebooks/model
      - file: notebooks/stage1
      - file: notebooks/stage2
      - file: notebooks/stage3
  - caption: Beyond the study (our work)
    chapters:
      - file: explorer
      - file: notebooks/claims
      - file: notebooks/evidence
      - file: notebooks/crowdpool
      - file: notebooks/assumptions
      - file: notebooks/drift
      - file: notebooks/real
      - file: notebooks/yours
      - file: notebooks/method
  - caption: Manual
    chapters:
      - file: manual/start
      - file: manual/files
      - file: manual/recipes
      - file: manual/commands
      - file: manual/results
      - file: manual/api
      - file: manual/model
      - file: manual/rerun
      - file: manual/freeze
      - file: manual/ledger
      - file: manual/verify
      - file: manual/speed
  - caption: Appendices
    chapters:
      - file: appendix/primary
      - file: appendix/stress
      - file: appendix/sensitivity
      - file: appendix/protocol
      - file: appendix/constants
      - file: appendix/literature
      - file: cite
