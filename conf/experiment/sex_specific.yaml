# @package _global_
# doi:10.2147/DMSO.S517905: genetic selection and a stack for each sex. Its own cohort is not public.
defaults:
  - override /data: nhanes_mexican
  - override /model: stack
  - override /impute: complete_cases
  - override /select: genetic
  - override /threshold: fixed
  - override /validation: holdout
  - _self_

method: sex_specific
model:
  learners: [random_forest, knn, logistic, svm]
  folds: 10
  by: ${data.sex}
  # For women, and for any level that no variant names.
  use: [random_forest, logistic, svm]
  meta: svm
  variants:
    - {levels: [male, m, man, men], use: [random_forest, svm], meta: random_forest}
  compare_metas: [random_forest, knn, logistic, svm]
learner:
  logistic: {penalty: 1.0}
