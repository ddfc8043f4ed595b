"""Tokens, folding and casing: what can be said of strings without a model."""
