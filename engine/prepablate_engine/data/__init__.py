"""Datasets: their columns, sets, encoding and folds."""
