_target_: diarisk.models.learners.kernel.Kernel
landmarks: 150
gamma: 0.5
predictors: 24
space:
  gamma: {low: 0.05, high: 4.0, log: true}
