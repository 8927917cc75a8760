"""Hostile text, made safe for one line of a terminal or a log."""


def printable(text: str) -> str:
    r"""Turn line breaks and tabs into spaces, and control or invisible characters into U+FFFD.

    >>> printable("a\x1b[2J\nb\u202e")
    'a�[2J b�'
    """
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)
