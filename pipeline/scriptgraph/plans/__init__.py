"""A task's plan: the nested sequences, any-order groups and choices that fit its paths, and each step's status."""
