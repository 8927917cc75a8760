"""Fitting a model, always on evidence from tables that have not seen the post."""
