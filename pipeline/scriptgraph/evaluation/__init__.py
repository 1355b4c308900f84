"""Scores on held-out videos, and sheets for human raters."""
