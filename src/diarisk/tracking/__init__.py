"""Everything MLflow: the store, runs, the model format and the registry."""
