"""Training and prediction, shared by the estimators."""
