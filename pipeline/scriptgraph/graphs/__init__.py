"""From paths to a graph script, its relations, and its exports."""
