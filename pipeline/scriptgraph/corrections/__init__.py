"""overrides.yaml: what it may say, applying that to a task, and editing the file."""
