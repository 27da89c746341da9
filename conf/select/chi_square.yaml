_target_: diarisk.models.select.ChiSquare
keep: null # null ranks the predictors and keeps them all
