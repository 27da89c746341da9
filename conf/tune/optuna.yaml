# Tunes each base learner over its own space, inside every fold.
_target_: diarisk.models.tuning.Tuner
trials: 20
