"""Historical spelling normalization."""
