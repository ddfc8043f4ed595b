"""The default model: a noisy channel whose candidates improve during EM, and a ranker."""
