"""From articles to a library of short, distinct steps."""
