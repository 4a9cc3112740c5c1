"""The lexical resources that extractors consult."""
