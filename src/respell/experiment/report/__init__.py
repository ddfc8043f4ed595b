"""Scores, tables and significance tests, from the records alone."""
