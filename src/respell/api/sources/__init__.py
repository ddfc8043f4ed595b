"""A user's text, labels and modern files, as a model learns from them."""
