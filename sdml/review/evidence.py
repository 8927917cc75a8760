"""Finding a score's clues in the text that they came from. Pure."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from sdml.model.score import Clue
from sdml.text.folding import fold
from sdml.text.printable import printable
from sdml.text.scripts import UNSPACED

# More marks than this, or fainter ones, paint a whole spam post red and point at nothing.
MOST_HIGHLIGHTED = 24
FAINTEST = 0.2
# Such a clue quotes the author, not the text.
_NOT_IN_TEXT = "author"
_DISGUISED_DIGITS = {"0": "[0o]", "1": "[1il|]"}
# Thai, Japanese and Chinese put no spaces between words.
_INSIDE_A_WORD = re.compile(r"(?<={0}){0}".format(rf"[^\W_{UNSPACED}]"))


class Passage(NamedTuple):
    text: str
    weight: float  # zero for text that is no evidence


class Highlighter:
    """Splits text at its clues, however they are disguised.

    >>> Highlighter([Clue("word", "pills", 2.0)]).passages("Buy 𝐏𝐢𝐥𝐥𝐬, no spills")[1]
    Passage(text='𝐏𝐢𝐥𝐥𝐬', weight=2.0)
    """

    def __init__(self, clues: Iterable[Clue]) -> None:
        weights: dict[str, float] = defaultdict(float)
        for clue in clues:
            if clue.text.strip() and not clue.kind.endswith(_NOT_IN_TEXT):
                weights[clue.text.lower()] += clue.weight
        # Weakest first, so that where clues overlap the strongest is what shows.
        ranked = sorted(weights.items(), key=lambda pair: abs(pair[1]))[-MOST_HIGHLIGHTED:]
        self._clues = [(_pattern(text), weight) for text, weight in ranked if abs(weight) >= FAINTEST]

    def passages(self, text: str) -> list[Passage]:
        """The whole text, with line breaks kept and other control or invisible characters made harmless."""
        folded = fold(text)
        # Where each character ends in the folded text, which can be shorter or longer.
        ends = range(1, len(text) + 1) if text.isascii() else list(accumulate(len(fold(c)) for c in text))
        weights: list[float] = [0] * len(text)
        for pattern, weight in self._clues:
            for start, end in (match.span() for match in pattern.finditer(folded)):
                if not (_INSIDE_A_WORD.match(folded, start) or _INSIDE_A_WORD.match(folded, end)):
                    place = slice(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
                    weights[place] = [weight] * len(weights[place])
        harmless = iter("\n".join(map(printable, text.split("\n"))))
        return [Passage("".join(next(harmless) for _ in run), weight) for weight, run in groupby(weights)]


def for_and_against(clues: Sequence[Clue], most: int) -> tuple[list[Clue], list[Clue]]:
    """The strongest clues on each side, strongest first. The baseline says nothing of the post itself."""
    telling = (clue for clue in clues if round(clue.weight, 1) and clue.kind != "baseline")
    ranked = sorted(telling, key=lambda clue: -abs(clue.weight))
    return [clue for clue in ranked if clue.weight > 0][:most], [c for c in ranked if c.weight < 0][:most]


def _number_pattern(digits: str) -> str:
    """Matches these digits in folded text, however they are spaced or disguised."""
    return r"[\W_]{0,3}".join(_DISGUISED_DIGITS.get(digit, digit) for digit in digits)


def _pattern(text: str) -> re.Pattern[str]:
    if text.isdecimal() and len(text) >= 7:
        # A stored number has lost its country code, which may be written against it.
        return re.compile(r"\d{0,3}" + _number_pattern(text))
    return re.compile(r"\W{1,3}".join(map(re.escape, text.split())))
