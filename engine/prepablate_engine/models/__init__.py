"""Models trained on what a study found, their files, and their predictions for new data."""
