"""Checking a regex, and finding ways not to run it."""
