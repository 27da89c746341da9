# What `diarisk reproduce` runs. Each stage here is a stage of dvc.yaml.
studies:
  two_stage:
    title: Two-stage cascade
    note: >-
      Trained on 80% of Pima. Our figures are the mean over ten splits (seeds 0 to 9); the study gives one.
      Nearly all of Frankfurt's rows are copies of Pima rows, so only those outside the training part test anything.
    rows:
      - {patients: pima, model: gradient_boosting, accuracy: 0.7662, sensitivity: 0.5926}
      - {patients: pima, model: cascade, accuracy: 0.7727, sensitivity: 0.6111}
      - {patients: "frankfurt, all rows", model: cascade, accuracy: 0.8935, sensitivity: 0.7953}
  symptom_stack:
    title: Symptom stack
    note: >-
      Ten repeats of a stratified 80/20 split of the Early Stage table. Only 251 of its 520 rows are distinct,
      so a random split of rows puts copies on both sides.
    rows:
      - {patients: early_stage, model: stack, accuracy: 0.984}
  sex_specific:
    title: Sex-specific stacks
    note: >-
      The study's cohort (IMSS) is not public. We run its method on Mexican Americans in NHANES, who are
      other patients with other predictors, so this is no reproduction of the published figures.
    rows:
      - {patients: "IMSS, women", model: stack for each sex, auroc: 0.96, accuracy: 0.93, sensitivity: 0.8888, specificity: 0.9718}
      - {patients: "IMSS, men", model: stack for each sex, auroc: 0.98, accuracy: 0.9308, sensitivity: 0.8909, specificity: 0.9519}

stages:
  audit:
    audit: [pima, frankfurt, early_stage, nhanes_mexican]
  two_stage:
    train: [experiment=two_stage]
    arms:
      - study: two_stage
        model: without SMOTE
        protocol: the study's, which is leak-free
        learners: true
        overrides: [experiment=two_stage, validation.repeats=10, model=ensemble, model.recalibrate=false,
          "model.learners=[random_forest,svm,neural_network,gradient_boosting]"]
      - study: two_stage
        model: with SMOTE
        protocol: the study's, which is leak-free
        learners: true
        overrides: [experiment=two_stage, validation.repeats=10, model=ensemble, model.recalibrate=false,
          "model.learners=[random_forest,svm,neural_network,gradient_boosting]", balance=smote]
  external:
    arms:
      - study: two_stage
        model: cascade
        protocol: the study's, which is leak-free
        external: frankfurt
        overrides: [experiment=two_stage, validation.repeats=10]
  symptom_stack:
    train: [experiment=symptom_stack]
    arms:
      - study: symptom_stack
        model: stack
        protocol: "the study's: rows split at random"
        overrides: [experiment=symptom_stack, data.repeats=leaky]
      - study: symptom_stack
        model: stack
        protocol: "leak-free: copies count once"
        overrides: [experiment=symptom_stack]
  sex_specific:
    train: [experiment=sex_specific]
    arms:
      - study: sex_specific
        model: stack for each sex
        protocol: "the study's: one 80/20 split"
        by_sex: true
        overrides: [experiment=sex_specific]
      - study: sex_specific
        model: pooled stack
        protocol: "leak-free: 5 folds"
        by_sex: true
        overrides: [experiment=sex_specific, validation=cv, model.by=null]
      - study: sex_specific
        model: stack for each sex
        protocol: "leak-free: 5 folds"
        by_sex: true
        against: pooled stack
        overrides: [experiment=sex_specific, validation=cv]
  ensemble:
    arms:
      - study: two_stage
        model: default ensemble
        protocol: the study's, which is leak-free
        external: frankfurt
        overrides: [data=pima, threshold=fixed, validation=holdout, validation.repeats=10]
      - study: symptom_stack
        model: default ensemble
        protocol: "leak-free: copies count once"
        overrides: [data=early_stage, threshold=fixed, validation=holdout, validation.repeats=10]
      - study: sex_specific
        model: default ensemble
        protocol: "leak-free: 5 folds"
        by_sex: true
        overrides: [data=nhanes_mexican, threshold=fixed, impute=complete_cases]
