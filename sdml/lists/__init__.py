"""Block, watch and allow lists. Pure."""
