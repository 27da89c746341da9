name: stack
learners: [naive_bayes, knn, decision_tree, svm]
combine: stack
meta: logistic
passthrough: false # true also gives the predictors to the meta-learner
