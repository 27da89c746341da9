"""Estimators, folds and cross-fitting. Nothing here knows of Hydra, MLflow or files."""
