"""The modern language: its text, its words and its language models."""
