"""Finding the most spam-like few words of each body, which no padding around it can dilute."""

from collections.abc import Sequence

import numpy as np

from sdml.model.contact_evidence import Sighting, place_of
from sdml.model.source import Lookup
from sdml.text.reading import Field
from sdml.text.words import Array, Words

FEWEST_WORDS = 8
MOST_CHARACTERS = 160  # longer ones help a small corpus a little, and take much longer
# A little for each word, so that a passage runs on through neutral ones.
BONUS = 0.2
# How much word pairs count, and how strongly a contact draws the passage.
PAIR_SHARE = 0.3
CONTACT_PULL = {"domain": 3, "phone": 10, "email": 3, "handle": 10}


def worst_passages(
    fields: Sequence[Field],
    singles: Lookup,
    pairs: Lookup,
    rarer_here: Array,
    contacts: dict[str, dict[int, Sighting]],
    wanted: Array,
) -> dict[int, str]:
    """The run of words with the most evidence in each wanted text, widened to a few words at least.

    A short text is its own passage.
    """
    words = singles.words
    starts, ends = words.borders[:-1] + 1, words.borders[1:].copy()
    long = wanted & (np.diff(words.firsts) > 0) & (ends - starts > MOST_CHARACTERS)
    worded = np.flatnonzero(long)
    if len(worded):
        places = np.flatnonzero(long.take(words.text))
        values = _evidence_at(singles, places, rarer_here.take(places)) + PAIR_SHARE * _evidence_at(
            pairs, places
        )
        values += _pulls(fields, words, contacts, long).take(places) + BONUS
        floor, ceiling = words.firsts[worded], words.firsts[worded + 1] - 1
        first, last = map(
            places.take, _best_runs(values, words.text.take(places), np.searchsorted(places, floor))
        )
        missing = np.maximum(FEWEST_WORDS - (last - first + 1), 0)
        first = np.maximum(
            np.minimum(first - missing // 2, ceiling - FEWEST_WORDS + 1).clip(first - missing), floor
        )
        last = np.minimum(np.maximum(last, first + FEWEST_WORDS - 1), ceiling)
        starts[worded] = np.where(first == floor, starts[worded], words.starts[first])
        ends[worded] = np.where(last == ceiling, ends[worded], words.ends[last])
    ends = np.minimum(ends, starts + MOST_CHARACTERS)
    return {text: words.joined[starts[text] : ends[text]] for text in np.flatnonzero(wanted).tolist()}


def _evidence_at(lookup: Lookup, places: Array, rarer_here: Array | float = 0.0) -> Array:
    """A repeat can speak against spam, but not for it again. A word of the site's own speaks less for it."""
    ratios = lookup.ratios.take(lookup.found.token_at.take(places))
    first = ~lookup.found.repeat.take(places)
    return np.where(ratios > 0, first * (ratios + np.minimum(rarer_here, 0)), ratios)


def _pulls(
    fields: Sequence[Field], words: Words, contacts: dict[str, dict[int, Sighting]], wanted: Array
) -> Array:
    total = np.zeros(len(words.keys))
    pulls = [
        (index, place, pull * seen.strength)
        for kind, pull in CONTACT_PULL.items()
        for index, seen in contacts[f"unfamiliar {kind}"].items()
        if wanted[index] and (place := place_of(seen.contact, fields[index])) >= 0
    ]
    if pulls:
        text, at, strength = map(np.array, zip(*pulls, strict=True))
        word = np.searchsorted(words.ends, words.borders[text] + 1 + at, "right")
        np.add.at(total, np.minimum(word, words.firsts[text + 1] - 1), strength)
    return total


def _best_runs(values: Array, text: Array, firsts: Array) -> tuple[Array, Array]:
    """Kadane's algorithm for all texts at once.

    >>> _best_runs(np.array([1.0, -3, 2, 2, -1, 5]), np.array([0, 0, 0, 0, 0, 1]), np.array([0, 5]))
    (array([2, 5]), array([3, 5]))
    """
    # Whole numbers keep the running sum exact, so that a text's passage does not depend on its batch.
    steps = (100 * values).astype(np.int64)
    places = np.arange(len(steps))
    # Each text starts far below the one before, so that the lowest point so far is always its own.
    after = np.cumsum(steps) - (text << 36)
    lowest = np.minimum.accumulate(after - steps)
    began = np.maximum.accumulate(np.where(after - steps == lowest, places, 0))
    last = -np.maximum.reduceat(((after - lowest) << 24) - places, firsts) & (2**24 - 1)
    return began[last], last
