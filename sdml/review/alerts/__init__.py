"""Telling people of new flags, and of what stops the daemon's work."""
