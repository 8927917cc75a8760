"""Finding a score's clues in the text that they came from. Pure."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from sdml.model.score import Clue
from sdml.text.folding import fold
from sdml.text.printable import printable

MOST_HIGHLIGHTED = 40
# Under this weight a clue moves the odds by less than a tenth.
FAINTEST = 0.1
_DISGUISED_DIGITS = {"0": "[0o]", "1": "[1il|]"}
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"


class Span(NamedTuple):
    text: str
    weight: float  # zero for text that is no evidence


class Highlighter:
    """Splits text at its clues, however they are disguised.

    >>> Highlighter([Clue("word", "pills", 2.0)]).spans("Buy 𝐏𝐢𝐥𝐥𝐬, no spills")
    [Span(text='Buy ', weight=0), Span(text='𝐏𝐢𝐥𝐥𝐬', weight=2.0), Span(text=', no spills', weight=0)]
    """

    def __init__(self, clues: Iterable[Clue]) -> None:
        weights: dict[str, float] = defaultdict(float)
        for clue in clues:
            if clue.text.strip():
                weights[clue.text] += clue.weight
        strongest = sorted(weights, key=lambda text: -abs(weights[text]))[:MOST_HIGHLIGHTED]
        # Longest first, so that a domain is not cut short by a word in it.
        texts = sorted((text for text in strongest if abs(weights[text]) >= FAINTEST), key=len, reverse=True)
        self._weights = [weights[text] for text in texts]
        self._pattern = re.compile("|".join(f"({_pattern(text)})" for text in texts) or "(?!)")

    def spans(self, text: str) -> list[Span]:
        """The whole text, with line breaks kept and other control or invisible characters made harmless."""
        spans, done = [], 0
        # Where each character ends in the folded text, which can be shorter or longer.
        ends = range(1, len(text) + 1) if text.isascii() else list(accumulate(len(fold(c)) for c in text))
        for match in self._pattern.finditer(fold(text)):
            start = max(bisect_right(ends, match.start()), done)
            end = bisect_right(ends, match.end() - 1) + 1
            spans += [(text[done:start], 0), (text[start:end], self._weights[(match.lastindex or 1) - 1])]
            done = end
        spans.append((text[done:], 0))
        return [Span("\n".join(map(printable, part.split("\n"))), weight) for part, weight in spans if part]


def for_and_against(clues: Sequence[Clue], most: int) -> tuple[list[Clue], list[Clue]]:
    """The strongest clues on each side, strongest first."""
    ranked = sorted((clue for clue in clues if round(clue.weight, 1)), key=lambda clue: -abs(clue.weight))
    return [clue for clue in ranked if clue.weight > 0][:most], [c for c in ranked if c.weight < 0][:most]


def number_pattern(digits: str) -> str:
    """Matches these digits in folded text, however they are spaced or disguised."""
    return r"[\W_]{0,3}".join(_DISGUISED_DIGITS.get(digit, digit) for digit in digits)


def _pattern(text: str) -> str:
    if text.isdecimal() and len(text) >= 7:
        return number_pattern(text)
    words = r"\W{1,3}".join(map(re.escape, text.split()))
    before = f"(?<!{_LETTER})" if re.match(_LETTER, text[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, text[-1]) else ""
    return before + words + after
