"""Sentence vectors: fast on a CPU, and computed once."""
