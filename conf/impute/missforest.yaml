_target_: diarisk.models.impute.MissForest
rounds: 2
trees: 40
leaf: 5
rows: 5000
