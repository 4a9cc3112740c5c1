"""Vectors of words in their sentences, from a pretrained language model."""
