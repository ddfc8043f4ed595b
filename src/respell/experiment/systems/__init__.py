"""How each system is trained in a cell."""
