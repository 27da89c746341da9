# @package _global_
# Leaving rows out is the cohort's business, so this sets no step.
data:
  complete_cases: true
