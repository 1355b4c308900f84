"""BART, trained and decoded on prefix trees of paths."""
