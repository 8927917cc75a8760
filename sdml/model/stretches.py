"""Finding each body's most spam-like sentences, and how much they have to do with the rest of it."""

import numpy as np

from sdml.model.source import Source, length_scale
from sdml.model.tables import Distinct, run_sums
from sdml.text.sentences import sentence_borders
from sdml.text.words import Array, Words

SENTENCES = (1, 2, 3, 5, 8)
# A word says what a text is about by how far its share of ham's words is below this.
COMMON = 3e-4


def worst_stretches(words: Words, weights: Array) -> tuple[Array, Array]:
    """Each text's run of sentences with the highest scaled sum of `weights`.

    Returns whether each word is in one, and the character at which each starts.
    """
    borders = sentence_borders(words)
    text = words.text.take(borders[:-1])
    # Whole numbers keep the running sum exact, so that a text's stretch does not depend on its batch.
    before = np.append(0, np.cumsum((1000 * run_sums(weights, borders)).astype(np.int64)))
    best, span = np.full(len(text), -np.inf), np.zeros(len(text), int)
    for size in SENTENCES:
        last = np.flatnonzero(text[size - 1 :] == text[: max(len(text) - size + 1, 0)])
        value = (before[last + size] - before[last]) * length_scale(borders[last + size] - borders[last])
        better = value > best[last]
        best[last[better]], span[last[better]] = value[better], size
    highest = np.full(words.count, -np.inf)
    np.maximum.at(highest, text, best)
    tied = np.flatnonzero(best == highest[text])
    first = tied[np.diff(text[tied], prepend=-1) > 0]
    edges = np.column_stack([borders[first], borders[first + span[first]]]).ravel()
    lengths = np.diff(edges, prepend=0, append=len(words.keys))
    starts = words.borders[:-1] + 1
    starts[text[first]] = words.starts[borders[first]]
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths), starts


def echoes(found: Distinct, stretch: Array) -> Array:
    """Which places repeat a token from across an edge of their text's stretch."""
    crossing: Array = found.repeat & (stretch != stretch.take(found.previous))
    return crossing


def cohesion(whole: Source, stretch: Source, echoed: Array) -> Array:
    """Roughly the cosine between the rare words of each text's stretch and of its rest.

    An honest post's most spam-like sentences share their subject with the rest. Padding does not.
    """
    rarity = np.log(COMMON / (whole.lookup.in_ham + 1e-6)).clip(0)
    every, own = (each.total(rarity.take(each.token)) for each in (whole, stretch))
    shared = np.bincount(whole.words.text[echoed], rarity[whole.lookup.found.token_at[echoed]], len(own))
    cosine: Array = shared / np.sqrt((own + 5) * (np.maximum(every - own, 0) + shared + 5))
    return cosine
