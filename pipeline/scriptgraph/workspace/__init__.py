"""A workspace: where its files are, how it is made, and the tables between its stages."""
