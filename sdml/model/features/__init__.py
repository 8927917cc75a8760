"""The evidence that a score is made of, one kind a file."""
