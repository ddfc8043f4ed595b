"""`respell.align`: labels from an old text and its modern edition."""
