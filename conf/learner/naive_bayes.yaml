_target_: diarisk.models.learners.classic.NaiveBayes
var_smoothing: 1.0e-9
scale: standard
space:
  var_smoothing: {low: 1.0e-9, high: 1.0, log: true}
