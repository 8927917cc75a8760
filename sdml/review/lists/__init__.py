"""Keeping the lists: what the page, the terminal and chat share."""
