_target_: diarisk.models.thresholds.Youden
