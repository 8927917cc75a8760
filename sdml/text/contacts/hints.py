"""One quick pass over a text, which spares most texts every slower search."""

from functools import cache

import re2

from sdml.text.contacts import addresses, handles, numbers, respelling
from sdml.text.folding import spacing

SPACED, LINK, MAIL, RESPELLED, HANDLE, DIGITS = range(6)
_FIRST = (
    spacing.HINT,
    addresses.LINK_HINT,
    addresses.MAIL_HINT,
    respelling.HINT,
    handles.HINT,
    numbers.DIGITS_HINT,
)
# Counting digits takes many states, and in one automaton with the others they would multiply.
_PHONE = numbers.SHAPE_HINT, numbers.CUE


def hints_in(text: str) -> list[int]:
    """The things that the text may hold."""
    data = text.encode(errors="replace")
    hints: list[int] = _compiled(_FIRST).Match(data) or []
    if DIGITS in hints and not _compiled(_PHONE).Match(data):
        hints.remove(DIGITS)
    return hints


@cache
def _compiled(patterns: tuple[str, ...]) -> re2.Set:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # match bytes, which is faster
    options.max_mem = 32 << 20
    hints = re2.Set.SearchSet(options)
    for pattern in patterns:
        hints.Add(f"(?i){pattern}".encode())
    hints.Compile()
    return hints
