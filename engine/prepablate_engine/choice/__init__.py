"""Preposition choice: from the context alone, which preposition belongs here?"""
