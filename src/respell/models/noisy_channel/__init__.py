"""The neural noisy channel of Makarov & Clematide (2020)."""
