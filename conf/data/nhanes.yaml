name: nhanes
path: data/nhanes.csv
source: Fasting US adults aged 20 or more, unweighted (CDC NCHS, NHANES 2005–2018)
target: diabetes
id: seqn
defines_outcome: [diabetes_diagnosed, hba1c_pct, fasting_glucose_mg_dl]
drop: [cycle, fasting_weight_2yr, psu, stratum] # survey design
labels:
  age: Age
  sex: Sex
  race_ethnicity: Ethnicity
  education: Education, 1 to 5
  income_poverty_ratio: Income / poverty line
  family_history_diabetes: Family history
  told_hypertension: Hypertension
  height_cm: Height
  weight_kg: Weight
  bmi: BMI
  waist_cm: Waist
  sbp_mmhg: Systolic pressure
  dbp_mmhg: Diastolic pressure
  bun_mg_dl: Urea nitrogen
  creatinine_mg_dl: Creatinine
  total_chol_mg_dl: Total cholesterol
  hdl_mg_dl: HDL cholesterol
  ldl_mg_dl: LDL cholesterol
  triglycerides_mg_dl: Triglycerides
  fasting_glucose_mg_dl: Fasting glucose
units:
  age: years
  height_cm: cm
  weight_kg: kg
  bmi: kg/m²
  waist_cm: cm
  sbp_mmhg: mmHg
  dbp_mmhg: mmHg
  bun_mg_dl: mg/dL
  creatinine_mg_dl: mg/dL
  total_chol_mg_dl: mg/dL
  hdl_mg_dl: mg/dL
  ldl_mg_dl: mg/dL
  triglycerides_mg_dl: mg/dL
  fasting_glucose_mg_dl: mg/dL
ranges:
  age: [18, 110]
  fasting_glucose_mg_dl: [35, 1500]
score_items:
  age: age
  male: sex=male
  family_history: family_history_diabetes
  hypertension: told_hypertension
  bmi: bmi
