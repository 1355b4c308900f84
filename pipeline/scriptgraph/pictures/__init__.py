"""Learning what a task's steps look like, and finding them in videos."""
