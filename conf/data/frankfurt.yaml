# Nearly every row is a copy of a Pima row, so this is no external cohort for a Pima model.
defaults: [pima, _self_]
name: frankfurt
path: data/frankfurt.csv
source: The "Frankfurt" table (Kaggle, johndasilva/diabetes)
