"""Packed strings, the trie, tables of counts, and search through lattices."""
