_target_: diarisk.models.learners.additive.Spline
knots: 7
stiffness: 30.0
curved: 30
space:
  knots: {low: 4, high: 10}
  stiffness: {low: 1.0, high: 1000.0, log: true}
