"""Finding the entries that hit a post. Pure."""
