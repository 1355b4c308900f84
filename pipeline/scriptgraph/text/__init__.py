"""Every fact about English lives here: words, durations, clauses, and sentence vectors."""
