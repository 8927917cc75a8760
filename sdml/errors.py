"""The one kind of failure that reaches a user."""


class SdmlError(Exception):
    """A failure whose message names the cause and, where it can, what to do next."""
