"""Search through automata and lattices."""
