_target_: diarisk.models.learners.catboost.CatBoost
iterations: 200
depth: 6
learning_rate: null # null lets it grow with the number of rows
l2_leaf_reg: 0.5
random_strength: 3.0
rsm: 0.5
border_count: 48
space:
  iterations: {low: 100, high: 500, log: true}
  depth: {low: 2, high: 7}
  learning_rate: {low: 0.01, high: 0.2, log: true}
  l2_leaf_reg: {low: 0.3, high: 30.0, log: true}
