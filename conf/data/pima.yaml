name: pima
path: packaged:pima.csv
source: Pima women aged 21 or more (NIDDK; Smith et al. 1988)
target: Outcome
outcome: future
zero_is_missing: [Glucose, BloodPressure, SkinThickness, Insulin, BMI]
labels:
  BloodPressure: Diastolic pressure
  SkinThickness: Triceps skinfold
  DiabetesPedigreeFunction: Diabetes pedigree
  Glucose: 2-hour glucose
  Insulin: 2-hour insulin
units: {Glucose: mg/dL, BloodPressure: mmHg, SkinThickness: mm, Insulin: µU/mL, BMI: kg/m², Age: years}
ranges:
  Glucose: [35, 1500]
  Age: [18, 110]
bands:
  Age: [30, 45]
