# Each item lists [from this value, points]; a yes is 1. A cohort maps the items in data.score_items.
title: ADA risk test
positive_from: 5
items:
  age: [[40, 1], [50, 2], [60, 3]]
  male: [[1, 1]]
  gestational_diabetes: [[1, 1]]
  family_history: [[1, 1]]
  hypertension: [[1, 1]]
  inactive: [[1, 1]]
  bmi: [[25, 1], [30, 2], [40, 3]]
