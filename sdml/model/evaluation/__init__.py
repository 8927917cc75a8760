"""Measuring a model on held-out posts."""
