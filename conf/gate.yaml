# What `diarisk promote` asks of a model. Copy this file into a workspace's conf/ to change it.
refuse_findings: [accepted-giveaway] # any other stopping finding registers no model at all
auroc_low_above: 0.5
calibration_slope: [0.7, 1.3]
observed_over_expected: [0.8, 1.25]
sensitivity_within: 0.05
net_benefit_margin: 0.0
log_loss_rise_below: 0.01
