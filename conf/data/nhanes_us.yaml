# The same people as nhanes_undiagnosed, weighted to the United States. Each cycle counts by its own population.
defaults: [nhanes_undiagnosed, _self_]
name: nhanes_us
source: US adults aged 20 or more without a diagnosis, by the fasting weights (CDC NCHS, NHANES 2005–2018)
weight: fasting_weight_2yr
cluster: psu
strata: stratum
