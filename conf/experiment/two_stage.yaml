# @package _global_
# Logistic regression calls the clear cases, and gradient boosting decides the rest.
defaults:
  - override /data: pima
  - override /model: cascade
  - override /impute: missforest
  - override /threshold: fixed
  - override /validation: holdout
  - _self_

method: two_stage
learner:
  logistic: {penalty: 1.0}
explain:
  member: gradient_boosting
  dependence: [Glucose, BMI, Insulin, Age]
  pairs: [[Glucose, Age], [Glucose, BMI], [Glucose, Insulin], [Age, Insulin]]
