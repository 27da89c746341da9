# docs/config.md describes every key. A file of the same name in a workspace's conf/ wins over this one.
defaults:
  - diarisk_schema # the types and defaults of src/diarisk/config/settings.py
  - diarisk_parts # every file in learner/ and score/
  - _self_
  - data: pima
  - model: ensemble
  - impute: none
  - select: none
  - balance: none
  - threshold: sensitivity
  - validation: cv
  - tune: none
  - sweep: none
  - experiment: null
  - override hydra/sweeper: diarisk

seed: 0
