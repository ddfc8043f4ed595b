"""Find which words of two versions of a text are the same words."""
