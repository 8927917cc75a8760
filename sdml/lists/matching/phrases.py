"""Matching a phrase: as whole words, whatever their case, their disguise or the punctuation between."""

import re
from functools import lru_cache

from sdml.text.folding import fold
from sdml.text.scripts import UNSPACED

# Between two words these are only a pause. Any other sign, as in "c++" or ".net", is part of the phrase.
_PAUSE = re.compile(r"""(?<=[^\s\-,.;:!?'"])[\s\-,.;:!?'"]+(?=\w)|\s+""")
_LETTER = rf"[^\W{UNSPACED}]"
_IS_LETTER = re.compile(_LETTER)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


def phrase_key(phrase: str) -> str:
    """
    >>> phrase_key("Dr. Smith's  C++ course"), phrase_key(".NET")
    ('dr smith s c++ course', '.net')
    """
    return _PAUSE.sub(" ", fold(phrase).strip())


@lru_cache(maxsize=4096)
def phrase_pattern(key: str) -> re.Pattern[str]:
    """For folded text. Thai and Chinese, for two, have no spaces, so there a phrase may start anywhere."""
    pieces = [f"(?<!{_LETTER})"] if _IS_LETTER.match(key) else []
    for index, char in enumerate(key):
        if _IS_UNSPACED.search(key, max(index - 1, 0), index + 2) and char == " ":
            pieces.append(r"\W*")
        elif char == " ":
            pieces.append(r"\W+")
        elif _IS_UNSPACED.match(char) and key[index + 1 : index + 2].strip():
            pieces.append(rf"{re.escape(char)}\W{{0,3}}")
        else:
            pieces.append(re.escape(char))
    return re.compile("".join(pieces) + (f"(?!{_LETTER})" if _IS_LETTER.match(key[-1]) else ""))
