_target_: diarisk.models.impute.Fill
statistic: mean
