# Deaths were not recorded. Baseline HbA1c and glucose are honest predictors here.
name: nagala
path: data/nagala.csv
source: Japanese adults without diabetes at a health check (NAGALA; Okamura et al. 2019, doi:10.5061/dryad.8q0p192)
target: Incident DM 0/1
time: Follow up duration, days
time_unit: days
horizon: 5
id: Patient Number
sex: "Sex, 1:Men, 2:Women" # despite this name, women are 0
male: "1"
subgroups: ["Sex, 1:Men, 2:Women", "Baseline Age, yrs"]
categorical: ["Baseline Smoking status, 1:never, 2:past, 3:current"]
predictors: # the other columns are derived from these, or repeat them in another unit
  - "Sex, 1:Men, 2:Women"
  - "Baseline Age, yrs"
  - "Baseline Ethanol consumption g/wk"
  - "Baseline Fatty liver 0/1"
  - "Baseline BMI, kg/m2"
  - "Baseline Waist circumference(WC), cm"
  - "Baseline ALT, IU/L"
  - "Baseline AST, IU/L"
  - "Baseline Habit of exercise 0/1"
  - "Baseline GGT, IU/L"
  - "Baseline HDL-cholesterol, mg/dL"
  - "Baseline Total Cholesterol, mg/dL"
  - "Baseline Triglycerides, mg/dL"
  - "Baseline HbA1c, %"
  - "Baseline Smoking status, 1:never, 2:past, 3:current"
  - "Baseline Fasting plasma glucose, mg/dl"
  - "Baseline Systolic blood pressure, mmHg"
  - "Baseline Diastolic blood pressure, mmHg"
labels:
  "Sex, 1:Men, 2:Women": Sex, 1 for men
  "Baseline Age, yrs": Age
  "Baseline Ethanol consumption g/wk": Ethanol
  "Baseline Fatty liver 0/1": Fatty liver
  "Baseline BMI, kg/m2": BMI
  "Baseline Waist circumference(WC), cm": Waist
  "Baseline ALT, IU/L": ALT
  "Baseline AST, IU/L": AST
  "Baseline Habit of exercise 0/1": Regular exercise
  "Baseline GGT, IU/L": GGT
  "Baseline HDL-cholesterol, mg/dL": HDL cholesterol
  "Baseline Total Cholesterol, mg/dL": Total cholesterol
  "Baseline Triglycerides, mg/dL": Triglycerides
  "Baseline HbA1c, %": HbA1c
  "Baseline Smoking status, 1:never, 2:past, 3:current": Smoking, 1 never to 3 now
  "Baseline Fasting plasma glucose, mg/dl": Fasting glucose
  "Baseline Systolic blood pressure, mmHg": Systolic pressure
  "Baseline Diastolic blood pressure, mmHg": Diastolic pressure
units:
  "Baseline Age, yrs": years
  "Baseline Ethanol consumption g/wk": g/week
  "Baseline BMI, kg/m2": kg/m²
  "Baseline Waist circumference(WC), cm": cm
  "Baseline ALT, IU/L": IU/L
  "Baseline AST, IU/L": IU/L
  "Baseline GGT, IU/L": IU/L
  "Baseline HDL-cholesterol, mg/dL": mg/dL
  "Baseline Total Cholesterol, mg/dL": mg/dL
  "Baseline Triglycerides, mg/dL": mg/dL
  "Baseline HbA1c, %": "%"
  "Baseline Fasting plasma glucose, mg/dl": mg/dL
  "Baseline Systolic blood pressure, mmHg": mmHg
  "Baseline Diastolic blood pressure, mmHg": mmHg
