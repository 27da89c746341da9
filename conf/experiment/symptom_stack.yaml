# @package _global_
# Ahmad et al., Biomed Pharmacol J 2026;19(1). The study's own split of rows is data.repeats=leaky.
defaults:
  - override /data: early_stage
  - override /model: stack
  - override /impute: mean
  - override /select: chi_square
  - override /balance: smote
  - override /threshold: fixed
  - override /validation: holdout
  - _self_

method: symptom_stack
model:
  recalibrate: false # the meta-learner is fitted on real rows, which recalibrates the stack
validation:
  repeats: 10
learner:
  naive_bayes: {scale: range}
  knn: {scale: range}
  svm: {scale: range}
  logistic: {penalty: 1.0, scale: none}
