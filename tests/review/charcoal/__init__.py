"""A package, so that pytest can tell its conftest.py from the one in the folder above."""
