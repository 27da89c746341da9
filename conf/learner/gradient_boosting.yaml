_target_: diarisk.models.learners.trees.GradientBoosting
n_estimators: 100
learning_rate: 0.1
max_depth: 3
min_samples_leaf: 1
subsample: 1.0
space:
  learning_rate: {low: 0.01, high: 0.3, log: true}
  max_depth: {low: 1, high: 6}
  min_samples_leaf: {low: 1, high: 50, log: true}
  subsample: {low: 0.5, high: 1.0}
