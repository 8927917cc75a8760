"""Naive Bayes: token counts, and the likelihoods that follow from them."""
