_target_: diarisk.models.learners.trees.RandomForest
n_estimators: 100
max_depth: null
min_samples_leaf: 1
max_features: sqrt
space:
  min_samples_leaf: {low: 1, high: 30, log: true}
  max_features: {low: 0.1, high: 0.8}
