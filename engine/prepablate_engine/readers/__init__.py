"""Readers: from users' files to datasets."""
