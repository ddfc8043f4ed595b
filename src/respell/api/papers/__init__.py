"""The papers' systems and the baselines, trained on a user's files."""
