"""A task's steps: from its articles, from its labels, or from its narration."""
