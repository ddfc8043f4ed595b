"""The experiments: their settings, data, steps, records and tables."""
