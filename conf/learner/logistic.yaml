_target_: diarisk.models.learners.additive.Logistic
penalty: null # null lets the data decide
scale: standard
space:
  penalty: {low: 0.01, high: 300.0, log: true}
