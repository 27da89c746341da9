_target_: diarisk.models.learners.classic.NeuralNetwork
units: 100
alpha: 0.0001
max_iter: 200
scale: standard
space:
  units: {low: 8, high: 128, log: true}
  alpha: {low: 0.0001, high: 10.0, log: true}
