"""One quick pass over a text, which spares most texts every slower search."""

from functools import cache

import re2

from sdml.text.contacts import addresses, handles, numbers, respelling
from sdml.text.folding import spacing

_PATTERNS = {
    "spaced": spacing.HINT,
    "link": addresses.LINK_HINT,
    "mail": addresses.MAIL_HINT,
    "respelled": respelling.HINT,
    "handle": handles.HINT,
    "phone": numbers.SHAPE_HINT,
    "digits": numbers.DIGITS_HINT,
    "cue": numbers.CUE,
}
_NAMES = list(_PATTERNS)


def hints_in(text: str) -> list[str]:
    """The names of the things that the text may hold."""
    return [_NAMES[index] for index in _compiled().Match(text.encode(errors="replace")) or ()]


@cache
def _compiled() -> re2.Set:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # match bytes, which is faster
    options.max_mem = 64 << 20
    hints = re2.Set.SearchSet(options)
    for pattern in _PATTERNS.values():
        hints.Add(f"(?i){pattern}".encode())
    hints.Compile()
    return hints
