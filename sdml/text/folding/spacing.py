"""Words that are written with a gap after each letter."""

import re
from itertools import pairwise

from sdml.text.patterns import lazy

HINT = r"\b(?:[a-z] {1,3}){5}[a-z]\b|\b(?:[a-z][.*_-]){4}[a-z]\b"

_SPACED = lazy(r"(?<![^\W_])[^\W_](?: {1,3}+[^\s\x02](?![^\W_]))++")
_DOTTED = lazy(r"(?<![^\W_])[a-zA-Z]([.*_-])[a-zA-Z](?:\1[a-zA-Z](?![^\W_]))++")
_GAP = lazy(r" ( *)")


def close_up(text: str) -> tuple[str, int]:
    """The text with spaced-out words joined, and how many there were.

    >>> close_up("B u y  c h e a p, p.i.l.l.s"), close_up("Take a b c d e f g")
    (('Buy cheap, pills', 3), ('Take a b c d e f g', 0))
    """
    # Short runs, as in "x y z", are common. They are joined only in a text that has a long one.
    runs = [run[0] for pattern in (_SPACED, _DOTTED) for run in pattern.finditer(text)]
    if not any(map(_spells_words, runs)):
        return text, 0
    words = 0

    def join(run: re.Match[str]) -> str:
        nonlocal words
        if sum(map(str.isalpha, run[0])) < 3:
            return run[0]
        joined = run[0][::2] if " " not in run[0] else _GAP.sub(lambda gap: gap[1][:1], run[0])
        words += len(joined.split())
        return joined

    return _SPACED.sub(join, _DOTTED.sub(join, text)), words


def _spells_words(run: str) -> bool:
    """Whether these are the letters of words, and not an alphabet, a formula, notes or a table's row."""
    letters = [char for char in run.lower() if "a" <= char <= "z"]
    if len(letters) < (6 if " " in run else 5) or len(set(letters)) < 4 or max(letters) <= "h":
        return False
    is_acronym = run.isupper() and run[1] == "."
    if is_acronym or len(letters) < 0.8 * len(run.split()):
        return False
    vowels = sum(letter in "aeiouy" for letter in letters) / len(letters)
    in_order = sum(ord(second) - ord(first) in (0, 1) for first, second in pairwise(letters)) / len(letters)
    return 0.2 <= vowels <= 0.6 and in_order < 0.35
