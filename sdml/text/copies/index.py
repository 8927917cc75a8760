"""Finding the sketches that are like some others, in a time that hardly grows with how many there are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sdml.text.copies.minhash import BINS, COMMON, COPY, EMPTY, compare
from sdml.text.words import Array

# A value that a whole campaign shares leads only to its last holders, which keeps each search short.
LAST_HOLDERS = 24
# A text is looked up by its rare runs, or by all of them if it has fewer rare ones than this.
FEW_RARE = 16
# One shared value is mostly chance.
FEWEST_SHARED = 2
SOUGHT_AT_ONCE = 256
BINS_AT_ONCE = 8
_ROW = 0xFFFFFFFF  # the low half of a pair of numbers that is packed for sorting


class Matches(NamedTuple):
    """Pairs of like texts, in the order of those that were sought."""

    sought: Array
    found: Array
    overlap: Array
    resemblance: Array

    def where(self, kept: Array) -> Matches:
        return Matches(*(column[kept] for column in self))


class Index:
    """For each bin, a hash table from a value to the rows that hold it, packed into two arrays."""

    def __init__(self, sketches: Array) -> None:
        self._sketches = sketches
        self._slots = min(2 ** (4 * len(sketches)).bit_length(), COMMON)  # for each bin
        self._ends = np.zeros(BINS * self._slots + 1, np.int32)
        limits, done = _limits(sketches), 0
        self._holders = np.empty(np.count_nonzero(sketches < limits), np.int32)
        # A few bins at a time, because sorting takes several times the memory of what it sorts.
        for first in range(0, BINS, BINS_AT_ONCE):
            slots, rows = self._keys(sketches[:, first : first + BINS_AT_ONCE].copy(), limits)
            self._holders[done : done + len(rows)] = np.sort(slots << 32 | rows) & _ROW
            done += len(rows)
            size, start = BINS_AT_ONCE * self._slots, first * self._slots + 1
            self._ends[start : start + size] = np.bincount(slots, minlength=size)
        np.cumsum(self._ends, dtype=np.int32, out=self._ends)

    def near(self, sketches: Array) -> Matches:
        """Each of these sketches with the rows that share some values with it."""
        return Matches(*map(np.concatenate, zip(*self.near_in_parts(sketches), strict=True)))

    def near_in_parts(self, sketches: Array) -> Iterator[Matches]:
        for start in range(0, len(sketches) or 1, SOUGHT_AT_ONCE):
            sought, found = self._candidates(sketches[start : start + SOUGHT_AT_ONCE])
            sought += start
            yield Matches(sought, found, *compare(sketches[sought], self._sketches[found]))

    def _candidates(self, sketches: Array) -> tuple[Array, Array]:
        slots, rows = self._keys(sketches, _limits(sketches))
        ends = self._ends.take(slots + 1)
        counts = np.minimum(ends - self._ends.take(slots), LAST_HOLDERS)
        places = np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())
        pairs, shared = np.unique(
            np.repeat(rows << 32, counts) | self._holders.take(places), return_counts=True
        )
        pairs = pairs[shared >= FEWEST_SHARED]
        return pairs >> 32, pairs & _ROW

    def _keys(self, values: Array, limits: Array) -> tuple[Array, Array]:
        """The slot of each value that is looked up, and its row."""
        width, cells = values.shape[1], np.flatnonzero(values < limits)
        slots = np.arange(width, dtype=np.int32) * self._slots + (values & (self._slots - 1))
        return slots.take(cells).astype(np.int64), cells // width


def near_copies(sketches: Array, overlap: float = COPY) -> tuple[Array, Array]:
    """Pairs of rows that are near copies: not all such pairs, but enough to connect each family.

    >>> from sdml.text.copies.minhash import sketch
    >>> texts = ["Buy Zorblax pills today", "Why is the sky blue?", "Buy Zorblax pills today, folks"]
    >>> [rows.tolist() for rows in near_copies(sketch(texts))]
    [[0], [2]]
    """
    pairs = [
        np.stack([part.sought, part.found])[:, (part.overlap >= overlap) & (part.sought < part.found)]
        for part in Index(sketches).near_in_parts(sketches)
    ]
    first, second = np.concatenate(pairs, axis=1)
    return first, second


def _limits(sketches: Array) -> Array:
    return np.where((sketches < COMMON).sum(1, keepdims=True) < FEW_RARE, EMPTY, COMMON).astype(np.uint16)
