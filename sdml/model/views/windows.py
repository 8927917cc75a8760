"""Finding each body's most spam-like run of words, which no padding around it can dilute."""

from typing import NamedTuple

import numpy as np

from sdml.model.views.view import one_line
from sdml.text.words import Array, Words

WINDOW_WORDS = 24
LONGEST_PASSAGE = 200  # in characters


class Windows(NamedTuple):
    inside: Array  # for each word
    sums: Array  # for each text


def worst_windows(words: Words, weights: Array) -> Windows:
    """Each text's run of words with the highest sum of `weights`.

    >>> inside, sums = worst_windows(Words(["a " * 30, "", "b c"]), np.array([-1.0] * 6 + [1.0] * 26))
    >>> int(inside.argmax()), int(inside.sum()), sums.tolist()
    (6, 26, [24.0, 0.0, 2.0])
    """
    lengths, places = np.diff(words.firsts), np.arange(len(weights))
    sizes, worded = np.minimum(lengths, WINDOW_WORDS), np.flatnonzero(lengths)
    # Whole numbers keep the running sum exact, so that a text's window does not depend on its batch.
    before = np.append(0, np.cumsum((1000 * weights).astype(np.int64)))
    ends = places + sizes.take(words.text)
    ranked = ((before.take(ends, mode="clip") - before[:-1]) << 24) - places
    ranked[ends > words.firsts[1:].take(words.text)] = np.iinfo(np.int64).min
    first = -np.maximum.reduceat(ranked, words.firsts[worded]) & (2**24 - 1)
    edges = np.column_stack([first, first + sizes[worded]]).ravel()
    runs = np.diff(edges, prepend=0, append=len(weights))
    sums = np.zeros(words.count)
    sums[worded] = (before[edges[1::2]] - before[first]) / 1000
    return Windows(np.repeat(np.arange(len(runs)) % 2 == 1, runs), sums)


def is_long(words: Words) -> Array:
    """Whether each text has more than its window."""
    return np.diff(words.firsts) > WINDOW_WORDS


def passages(words: Words, windows: Windows, wanted: Array) -> list[str]:
    """The text of the wanted windows. A short text is its own passage, punctuation and all."""
    long, starts, ends = is_long(words), words.borders[:-1].copy(), words.borders[1:].copy()
    places = np.flatnonzero(windows.inside & long.take(words.text)).reshape(-1, WINDOW_WORDS)
    starts[long], ends[long] = words.starts[places[:, 0]], words.ends[places[:, -1]]
    spans = zip(
        starts[wanted].tolist(), np.minimum(ends, starts + LONGEST_PASSAGE)[wanted].tolist(), strict=True
    )
    return [one_line(words.joined[start:end]) for start, end in spans]
