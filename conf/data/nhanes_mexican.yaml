defaults: [nhanes, _self_]
name: nhanes_mexican
target: diabetes_diagnosed
where: [race_ethnicity=mexican_american]
defines_outcome: [diabetes, hba1c_pct]
subgroups: [sex, age]
predictors: [age, sex, education, family_history_diabetes, told_hypertension,
  bmi, waist_cm, height_cm, sbp_mmhg, dbp_mmhg,
  bun_mg_dl, creatinine_mg_dl, total_chol_mg_dl, hdl_mg_dl, ldl_mg_dl, triglycerides_mg_dl,
  fasting_glucose_mg_dl]
