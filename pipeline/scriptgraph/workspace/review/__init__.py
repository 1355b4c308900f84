"""`scriptgraph review`: the page, with editing."""
