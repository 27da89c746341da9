_target_: diarisk.models.learners.classic.Svm
C: 1.0
gamma: 1.0 # times scikit-learn's "scale"
scale: standard
space:
  C: {low: 0.03, high: 30.0, log: true}
  gamma: {low: 0.03, high: 5.0, log: true}
