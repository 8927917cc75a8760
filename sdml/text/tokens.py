"""The families of tokens that a text is read as."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sdml.text.words import DIGIT, PUNCTUATION, UNSPACED, UPPER, Array, WordList, Words, combine, scramble

# Stored counts are only valid for the tokens that made them. Raise this when a text's tokens change.
TOKENIZER = 6

# In word shapes these stand for themselves, which turns shapes into a picture of the grammar.
GRAMMAR_WORDS = """
a about after all also an and any are as at be because been before being best between but by can could did
do does don each for from get go good had has have he her here his how i if in into is it its just know like
make many may me more most much must my need new no not now of on one only or other our out over s same she
should so some such t than that the their them then there these they this those through to too two under up
us use used using very vs was way we well were what when where which while who why will with without would
you your
"""


class Tokens(NamedTuple):
    keys: Array
    text: Array  # which text each token is from; it never falls
    position: Array  # a character of the token, in the joined texts


def single_words(words: Words) -> Tokens:
    return Tokens(words.keys, words.text, words.starts)


def word_pairs(words: Words) -> Tokens:
    """Each word with the one before it. A text's first word pairs with its start."""
    before = np.roll(words.keys, 1)
    before[np.diff(words.text, prepend=-1) > 0] = 0
    return Tokens(combine(before, words.keys), words.text, words.starts)


def shapes(words: Words) -> Tokens:
    """Runs of two and three word shapes and punctuation marks, such as `Xx Xx !`."""
    marks = np.zeros(len(words.codes), np.uint64)
    punctuation = words.classes == PUNCTUATION
    marks[punctuation] = words.codes[punctuation]
    marks[words.starts] = _word_shapes(words)
    marks[words.borders] = 1
    positions = np.flatnonzero(marks)
    return _runs(marks[positions], positions, np.searchsorted(positions, words.borders), (2, 3))


def spellings(words: Words) -> Tokens:
    """Runs of three and five characters."""
    return _runs(words.codes.astype(np.uint64), np.arange(len(words.codes)), words.borders, (3, 5))


Families = dict[str, Callable[[Words], Tokens]]
SINGLE_WORDS: Families = {"word": single_words}
WORD_FAMILIES: Families = SINGLE_WORDS | {"pair": word_pairs}
STYLE_FAMILIES: Families = WORD_FAMILIES | {"shape": shapes}
FAMILIES: Families = STYLE_FAMILIES | {"spelling": spellings}


def _word_shapes(words: Words) -> Array:
    capitals, digits = (
        np.bincount(
            np.searchsorted(words.starts, np.flatnonzero(words.classes == kind), "right") - 1,
            minlength=len(words.keys),
        )
        for kind in (UPPER, DIGIT)
    )
    lengths, initial = words.ends - words.starts, words.classes[words.starts]
    shape = np.select(
        [initial == UNSPACED, digits == lengths, digits > 0, capitals == 0, capitals == lengths],
        [2, 10 + np.minimum(lengths, 10), 3, 4, 5],
        np.where((capitals == 1) & (initial == UPPER), 6, 7),
    ).astype(np.uint64) << np.uint64(16)
    kept, _ = WordList.of(GRAMMAR_WORDS).find(words)
    shape[kept] += words.keys[kept]
    return shape


def _runs(items: Array, positions: Array, borders: Array, sizes: tuple[int, int]) -> Tokens:
    """Every run of two sizes that stays within one text and the borders on its two sides."""
    text = np.repeat(np.arange(len(borders) - 1, dtype=np.int32), np.diff(borders))
    padded = np.concatenate([items, np.zeros(max(sizes), np.uint64)])
    keys = np.empty((len(text), 2), np.uint64)
    run = np.ones(len(text), np.uint64)
    for size in range(1, max(sizes) + 1):
        run *= np.uint64(0x9E3779B97F4A7C15)
        run += padded[size - 1 : size - 1 + len(text)]
        if size in sizes:
            keys[:, sizes.index(size)] = scramble(run)
    # A run that would cross a border is replaced by its text's first run, which counts once anyway.
    for column, size in enumerate(sizes):
        for back in range(1, size - 1):
            crossing = np.maximum(borders[1:] - back, borders[:-1])
            keys[crossing, column] = keys[borders[:-1], 0]
    return Tokens(keys.ravel(), np.repeat(text, 2), np.repeat(positions[1 : len(text) + 1], 2))
