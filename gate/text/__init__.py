"""Fold text once, split it into words, and map a folded span back to the original."""
