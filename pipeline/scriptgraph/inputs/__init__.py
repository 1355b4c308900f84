"""One reader for each input format. Each yields records, and counts what it leaves out."""
