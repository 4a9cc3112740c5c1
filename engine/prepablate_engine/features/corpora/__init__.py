"""Readers that turn corpora into parsed sentences and preposition instances."""
