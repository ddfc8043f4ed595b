"""`norma-style`: our reimplementation of the Norma tool (Bollmann 2012)."""
