"""Finding each body's most spam-like run of words, which no padding around it can dilute."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from sdml.model.views.paragraphs import paragraph, without_addresses
from sdml.model.views.view import View, one_line
from sdml.text.words import Array, Words

WINDOW_WORDS = 16  # 24 made the loss 0.6% higher
PASSAGE_REACH = 150  # in characters, to each side. 100 made it 0.7% higher


class Windows(NamedTuple):
    inside: Array  # for each word
    sums: Array  # for each text
    firsts: Array  # ... and its window's first word


def worst_windows(words: Words, weights: Array) -> Windows:
    """Each text's run of words with the highest sum of `weights`.

    >>> inside, sums, _ = worst_windows(Words(["a " * 30, "", "b c"]), np.array([-1.0] * 6 + [1.0] * 26))
    >>> int(inside.argmax()), int(inside.sum()), sums.tolist()
    (6, 18, [16.0, 0.0, 2.0])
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
    sums, firsts = np.zeros(words.count), np.zeros(words.count, int)
    firsts[worded] = first
    sums[worded] = (before[edges[1::2]] - before[first]) / 1000
    return Windows(np.repeat(np.arange(len(runs)) % 2 == 1, runs), sums, firsts)


def is_long(words: Words) -> Array:
    """Whether each text has more than its window."""
    return np.diff(words.firsts) > WINDOW_WORDS


def passages(view: View, windows: Windows, wanted: Array) -> list[str]:
    """The paragraph at the middle of each wanted window. A short text is its own passage."""
    words, long = view.words, is_long(view.words)
    middles = np.zeros(words.count, int)
    middles[long] = words.ends[windows.firsts[long] + WINDOW_WORDS // 2] - words.borders[:-1][long] - 1
    return [
        paragraph(text, middle, PASSAGE_REACH)
        if middle
        else one_line(without_addresses(text[: 2 * PASSAGE_REACH]))
        for text, middle in zip(compress(view.texts, wanted.tolist()), middles[wanted].tolist(), strict=True)
    ]
