_target_: diarisk.models.learners.trees.DecisionTree
max_depth: null
min_samples_leaf: 1
space:
  max_depth: {low: 2, high: 12}
  min_samples_leaf: {low: 1, high: 50, log: true}
