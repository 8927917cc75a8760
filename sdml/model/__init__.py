"""Likelihoods, training, clues and evaluation. Pure."""
