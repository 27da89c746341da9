_target_: diarisk.models.thresholds.Fixed
risk: 0.5
