"""Words that are broken by spaces, as in "ch eap", put together again if the model has counted them."""

import re
from collections.abc import Sequence
from itertools import islice
from operator import attrgetter

from msgspec.structs import replace

from sdml.model.counts.likelihoods import KNOWN_FROM, Likelihoods
from sdml.model.counts.tables import PLACE_BITS
from sdml.model.views.paragraphs import without_addresses
from sdml.text.reading import Field, Reading
from sdml.text.tokens import GRAMMAR_WORDS
from sdml.text.words import Words

# Only a text whose start is this full of spaces is looked at. At 5.2, that takes half as long again.
START, CHARACTERS_A_SPACE = 200, 4.8
MOST_RUNS, MOST_PIECES = 50, 5
# Chance joins "be at" and "in to" too, but took this share of the words from no honest post in 62,000.
LEAST_JOINED = 0.2
_RUN = re.compile(r"(?<![^\s(\"'])[A-Za-z]{1,20}+(?: [A-Za-z]{1,20}+(?![^\s)\"']\w)){1,100}+")
_TWO_LETTERS = re.compile(r"(?<!\S)[a-z]{2}(?!\S)")
_GRAMMAR = frozenset(GRAMMAR_WORDS.split())


def mended(readings: Sequence[Reading], likelihoods: Likelihoods) -> list[Reading]:
    result = list(readings)
    for name in ("title", "body"):
        for index, field in enumerate(map(attrgetter(name), readings)):
            if _looks_broken(field.text):
                result[index] = replace(result[index], **{name: _mended(field, likelihoods)})
    return result


def _looks_broken(text: str) -> bool:
    """Its words are short, and not because they are "is" and "of", or a formula's signs."""
    start = without_addresses(text[:START])
    if start.count(" ") * CHARACTERS_A_SPACE <= len(start):
        return False
    stubs = sum(piece not in _GRAMMAR for piece in _TWO_LETTERS.findall(start.lower()))
    return stubs > max(1, start.count(" ") / 10)


def _mended(field: Field, likelihoods: Likelihoods) -> Field:
    """The spaces move to the start of their run, so that the links keep their places."""
    runs = list(islice(_RUN.finditer(field.text), MOST_RUNS))
    pieces = [run[0].split(" ") for run in runs]
    spans = list({"".join(some[at : at + size]) for some in pieces for at, size in _spans(len(some))})
    counts = likelihoods.counts("word", Words(spans).keys >> PLACE_BITS).sum(1).tolist()
    known = {span for span, count in zip(spans, counts, strict=True) if count >= KNOWN_FROM}
    text, joins = field.text, 0
    for run, some in zip(runs, pieces, strict=True):
        words = _joined(some, known)
        joins += len(some) - len(words)
        text = text[: run.start()] + " ".join(words).rjust(len(run[0])) + text[run.end() :]
    if joins <= LEAST_JOINED * sum(map(len, pieces)):
        return field
    return replace(field, text=text, disguises=field.disguises + joins)


def _spans(length: int) -> list[tuple[int, int]]:
    return [(at, size) for at in range(length) for size in range(2, MOST_PIECES + 1)]


def _joined(pieces: list[str], known: set[str]) -> list[str]:
    """From the left, the longest known word each time.

    >>> _joined("ch eap pi ll s now".split(), {"cheap", "pill", "pills"})
    ['cheap', 'pills', 'now']
    """
    words, at = [], 0
    while at < len(pieces):
        size = next(
            (size for size in range(MOST_PIECES, 1, -1) if "".join(pieces[at : at + size]) in known), 1
        )
        words.append("".join(pieces[at : at + size]))
        at += size
    return words
