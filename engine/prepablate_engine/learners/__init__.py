"""Classifiers, behind the one question that an ablation asks of them."""
