name: nhanes_2017
path: packaged:nhanes_2017.csv
source: US adults aged 20 or more, unweighted (CDC NCHS, NHANES 2017–2018)
target: diabetes # told by a doctor, or HbA1c of 6.5% or more
labels:
  age: Age
  sex: Sex
  ethnicity: Ethnicity
  education: Education
  income_poverty_ratio: Income / poverty line
  height_cm: Height
  bmi: BMI
  waist_cm: Waist
  sbp_mmhg: Systolic pressure
  dbp_mmhg: Diastolic pressure
  hdl_mg_dl: HDL cholesterol
  total_chol_mg_dl: Total cholesterol
  smoking: Smoking
  active: Exercises
  sedentary_minutes: Time seated
units:
  age: years
  height_cm: cm
  bmi: kg/m²
  waist_cm: cm
  sbp_mmhg: mmHg
  dbp_mmhg: mmHg
  hdl_mg_dl: mg/dL
  total_chol_mg_dl: mg/dL
  sedentary_minutes: min/day
ranges:
  age: [18, 110]
  hdl_mg_dl: [5, 250]
  total_chol_mg_dl: [40, 1500]
score_items: {age: age, male: sex=male, inactive: active=no, bmi: bmi}
