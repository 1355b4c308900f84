"""Sentence embeddings: fast on a CPU, and computed once."""
