"""A live spam detector for the Stack Exchange network."""

__version__ = "0.1.0"
