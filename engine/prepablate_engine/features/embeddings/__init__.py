"""Vectors of words in their sentences, from a pretrained language model."""

SET = "lm"
"""The name of their set, both as a finder and as an extractor."""
VECTOR_COLUMN = f"{SET}:{SET}:vector"
