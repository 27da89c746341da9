defaults: [nhanes, _self_]
name: nhanes_undiagnosed
outcome: undiagnosed
where: [diabetes_diagnosed=0]
predictors: [age, sex, race_ethnicity, education, family_history_diabetes, told_hypertension,
  bmi, waist_cm, height_cm, sbp_mmhg, dbp_mmhg]
