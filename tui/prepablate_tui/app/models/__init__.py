"""Training a model on a study, and predicting with it."""
