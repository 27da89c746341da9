_target_: diarisk.models.balance.Smote
neighbours: 5
