"""Following one person through a task, by what they say."""
