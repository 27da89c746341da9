_target_: diarisk.models.thresholds.Sensitivity
target: 0.85
