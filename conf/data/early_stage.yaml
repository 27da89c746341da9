name: early_stage
path: data/early_stage.csv
source: Early Stage Diabetes Risk Prediction (UCI 529; Islam et al. 2020)
target: class
positive: Positive
sex: Gender
units: {Age: years}
