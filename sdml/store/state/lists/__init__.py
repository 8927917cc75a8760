"""The entries of the lists, and how each has done."""
