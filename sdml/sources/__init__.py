"""Readers of the network and of files."""
