# The stages of conf/reproduce.yaml. Each lists the config files that it reads, so that a change reruns
# only what it affects.
stages:
  audit:
    cmd: diarisk reproduce --stage audit --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/data/early_stage.yaml
      - conf/data/frankfurt.yaml
      - conf/data/nhanes.yaml
      - conf/data/nhanes_mexican.yaml
      - conf/data/pima.yaml
    outs:
      - results/audit/stage.json
    metrics:
      - results/metrics/audit.json: {cache: false}
  two_stage:
    cmd: diarisk reproduce --stage two_stage --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/balance/none.yaml
      - conf/balance/smote.yaml
      - conf/data/pima.yaml
      - conf/experiment/two_stage.yaml
      - conf/impute/missforest.yaml
      - conf/learner/gradient_boosting.yaml
      - conf/learner/logistic.yaml
      - conf/learner/neural_network.yaml
      - conf/learner/random_forest.yaml
      - conf/learner/svm.yaml
      - conf/model/cascade.yaml
      - conf/model/ensemble.yaml
      - conf/score/ada.yaml
      - conf/select/none.yaml
      - conf/sweep/none.yaml
      - conf/threshold/fixed.yaml
      - conf/tune/none.yaml
      - conf/validation/holdout.yaml
    outs:
      - results/two_stage/stage.json
    metrics:
      - results/metrics/two_stage.json: {cache: false}
    plots:
      - results/two_stage/figures/roc.png
      - results/two_stage/figures/calibration.png
      - results/two_stage/figures/shap_beeswarm.png
  external:
    cmd: diarisk reproduce --stage external --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/balance/none.yaml
      - conf/data/frankfurt.yaml
      - conf/data/pima.yaml
      - conf/experiment/two_stage.yaml
      - conf/impute/missforest.yaml
      - conf/learner/gradient_boosting.yaml
      - conf/learner/logistic.yaml
      - conf/model/cascade.yaml
      - conf/select/none.yaml
      - conf/sweep/none.yaml
      - conf/threshold/fixed.yaml
      - conf/tune/none.yaml
      - conf/validation/holdout.yaml
    outs:
      - results/external/stage.json
    metrics:
      - results/metrics/external.json: {cache: false}
  symptom_stack:
    cmd: diarisk reproduce --stage symptom_stack --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/balance/smote.yaml
      - conf/data/early_stage.yaml
      - conf/experiment/symptom_stack.yaml
      - conf/impute/mean.yaml
      - conf/learner/decision_tree.yaml
      - conf/learner/knn.yaml
      - conf/learner/logistic.yaml
      - conf/learner/naive_bayes.yaml
      - conf/learner/svm.yaml
      - conf/model/stack.yaml
      - conf/score/ada.yaml
      - conf/select/chi_square.yaml
      - conf/sweep/none.yaml
      - conf/threshold/fixed.yaml
      - conf/tune/none.yaml
      - conf/validation/holdout.yaml
    outs:
      - results/symptom_stack/stage.json
    metrics:
      - results/metrics/symptom_stack.json: {cache: false}
    plots:
      - results/symptom_stack/figures/roc.png
      - results/symptom_stack/figures/calibration.png
      - results/symptom_stack/figures/shap_beeswarm.png
  sex_specific:
    cmd: diarisk reproduce --stage sex_specific --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/balance/none.yaml
      - conf/data/nhanes.yaml
      - conf/data/nhanes_mexican.yaml
      - conf/experiment/sex_specific.yaml
      - conf/impute/complete_cases.yaml
      - conf/learner/knn.yaml
      - conf/learner/logistic.yaml
      - conf/learner/random_forest.yaml
      - conf/learner/svm.yaml
      - conf/model/stack.yaml
      - conf/score/ada.yaml
      - conf/select/genetic.yaml
      - conf/sweep/none.yaml
      - conf/threshold/fixed.yaml
      - conf/tune/none.yaml
      - conf/validation/cv.yaml
      - conf/validation/holdout.yaml
    outs:
      - results/sex_specific/stage.json
    metrics:
      - results/metrics/sex_specific.json: {cache: false}
    plots:
      - results/sex_specific/figures/roc.png
      - results/sex_specific/figures/calibration.png
      - results/sex_specific/figures/shap_beeswarm.png
  ensemble:
    cmd: diarisk reproduce --stage ensemble --out results
    deps:
      - data
      - src/diarisk
      - conf/config.yaml
      - conf/reproduce.yaml
      - conf/balance/none.yaml
      - conf/data/early_stage.yaml
      - conf/data/frankfurt.yaml
      - conf/data/nhanes.yaml
      - conf/data/nhanes_mexican.yaml
      - conf/data/pima.yaml
      - conf/impute/complete_cases.yaml
      - conf/impute/none.yaml
      - conf/learner/catboost.yaml
      - conf/learner/kernel.yaml
      - conf/learner/logistic.yaml
      - conf/learner/spline.yaml
      - conf/model/ensemble.yaml
      - conf/select/none.yaml
      - conf/sweep/none.yaml
      - conf/threshold/fixed.yaml
      - conf/tune/none.yaml
      - conf/validation/cv.yaml
      - conf/validation/holdout.yaml
    outs:
      - results/ensemble/stage.json
    metrics:
      - results/metrics/ensemble.json: {cache: false}
  summary:
    cmd: diarisk reproduce --stage summary --out results
    deps:
      - src/diarisk
      - conf/reproduce.yaml
      - results/audit/stage.json
      - results/two_stage/stage.json
      - results/external/stage.json
      - results/symptom_stack/stage.json
      - results/sex_specific/stage.json
      - results/ensemble/stage.json
    outs:
      - results/reproduction.json
      - results/reproduction.html
