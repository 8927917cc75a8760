r"""Text that every match of an entry must hold, so that a post is tried against few entries.

Needles ignore case, spaces and punctuation: they are looked for in a post that has been squeezed down to its
letters and digits. They are written as in `a|b c`, which asks for `a` or `b`, and also for `c`. The most
telling group comes first. An entry with no needles is tried on every post.
"""

from functools import lru_cache

import regex

_WORD_CHARACTER = regex.compile(r"\w")
_ASCII_JUNK = bytes(code for code in range(128) if not chr(code).isalnum())


class _Squeezed(dict[int, str]):
    def __missing__(self, code: int) -> str:
        # By way of upper case, so that letters that a regex takes for the same, like ı and i, end the same.
        forms = chr(code).upper().casefold() if _WORD_CHARACTER.match(chr(code)) else ""
        self[code] = squeezed = "".join(filter(str.isalnum, forms))
        return squeezed


_SQUEEZED = _Squeezed()


def squeeze(text: str) -> str:
    """
    >>> squeeze("Baba-Ji, 24/7!"), squeeze("ÉTÉ → ıt")
    ('babaji247', 'étéit')
    """
    if text.isascii():
        return text.encode().translate(None, _ASCII_JUNK).lower().decode()
    return text.translate(_SQUEEZED)


def are_in(needles: str, squeezed: str) -> bool:
    # Plain loops, since this runs some hundred times a post and generators would triple its cost.
    for group in _groups(needles):
        for needle in group:
            if needle in squeezed:
                break
        else:
            return False
    return True


@lru_cache(maxsize=4096)
def _groups(needles: str) -> list[list[str]]:
    return [group.split("|") for group in needles.split()]
