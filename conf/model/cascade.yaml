name: cascade
learners: [logistic, gradient_boosting] # stage 1, then stage 2
combine: cascade
cutoff: 0.9
