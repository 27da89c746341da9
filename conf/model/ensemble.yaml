name: ensemble
learners: [logistic, spline, kernel, catboost]
combine: blend
