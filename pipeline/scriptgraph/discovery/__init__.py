"""Steps, and tasks, from the videos alone."""
