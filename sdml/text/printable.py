"""Hostile text, made safe for one line of a terminal or a log."""

import re

# Persian, the scripts of India and emoji are spelled with joiners. After other letters they are a disguise.
_SPELLING = re.compile("(?<=[\u0600-\u0dff\u2600-\u27bf\ufe0f\U0001f300-\U0001faff])[\u200c\u200d]")


def printable(text: str) -> str:
    r"""Turn each line break or tab into a space, and each control or invisible character into U+FFFD.

    >>> printable("a\x1b[2J\nb\u202e")
    'a�[2J b�'
    """
    if text.isprintable():
        return text
    kept = {joiner.start() for joiner in _SPELLING.finditer(text)}
    return "".join(
        char if char.isprintable() or at in kept else " " if char.isspace() else "\ufffd"
        for at, char in enumerate(text)
    )
