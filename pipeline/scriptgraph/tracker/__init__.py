"""Following one person through a graph."""
