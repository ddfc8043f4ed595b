"""Systems that any real one must beat."""
