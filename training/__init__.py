"""Fitting the weights that the package ships. `python -m training` fits them all."""
