"""Tables of numbers by token, as sorted arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdml.text.words import Array

# A token is known by the top 40 bits of its key. The rest carry its place in the batch through one sort.
PLACE_BITS = np.uint64(24)
_PLACE = np.uint64(2**24 - 1)
# For fewer keys than this, a binary search is done before the index could be built.
FEWEST_FOR_THE_INDEX = 1000


class Distinct(NamedTuple):
    """A batch's tokens. An entry is a token in a text, which counts once however often it occurs there."""

    keys: Array  # the different tokens, sorted
    token: Array  # for each entry, in the order of the texts: its index in `keys`
    text: Array  # ... its text
    place: Array  # ... and its first place among the batch's tokens
    token_at: Array  # for each place: its token's index in `keys`
    previous: Array  # ... the token's last place before that, if it is a repeat
    repeat: Array  # ... and whether it is


def distinct(keys: Array, text: Array) -> Distinct:
    """Drop repeats within a text.

    >>> found = distinct(np.array([7, 7, 3, 7], np.uint64) << PLACE_BITS, np.array([0, 0, 0, 1]))
    >>> found.keys.tolist(), found.token.tolist(), found.text.tolist()
    ([3, 7], [1, 0, 1], [0, 0, 1])
    """
    packed = keys & ~_PLACE
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    in_order = packed >> PLACE_BITS
    new_token = _changes(in_order)
    packed &= _PLACE
    places = packed.view(np.int64)
    # Going back to the order of the texts is slow, so each token's index and its last place go together.
    both = new_token.astype(np.int64).cumsum()
    both -= 1
    both <<= 32
    both[1:] |= (places[:-1] + 1) * ~new_token[1:]
    unsorted = np.empty_like(both)
    unsorted[places] = both
    token_at, previous = unsorted >> 32, (unsorted & 0xFFFFFFFF) - 1
    firsts = np.flatnonzero(_changes(text))
    repeat = previous >= np.repeat(firsts, np.diff(firsts, append=len(text)))
    place = np.flatnonzero(~repeat)
    different = in_order.compress(new_token)
    return Distinct(different, token_at.take(place), text.take(place), place, token_at, previous, repeat)


def run_sums(values: Array, borders: Array) -> Array:
    """The sum of the values from each border to the next. The last border is their end.

    >>> run_sums(np.array([1, 2, 4]), np.array([0, 0, 2, 3, 3])).tolist()
    [0.0, 3.0, 4.0, 0.0]
    """
    sums = np.zeros(len(borders) - 1)
    filled = borders[:-1] < borders[1:]
    sums[filled] = np.add.reduceat(values, borders[:-1][filled], dtype=float)
    return sums


@dataclass(frozen=True)
class Table:
    keys: np.ndarray  # sorted, without repeats
    values: np.ndarray  # one row a key

    def get(self, keys: Array) -> Array:
        """The rows of some keys, with zeros for unknown ones. Fastest when they are sorted."""
        if not len(self.keys):
            return np.zeros((len(keys), *self.values.shape[1:]), self.values.dtype)
        rows, there = self._nearest(keys)
        found: Array = self.values.take(rows, axis=0, mode="clip")
        found[np.flatnonzero(there != keys)] = 0
        return found

    def where(self, kept: Array) -> Table:
        return Table(self.keys[kept], self.values[kept])

    def _nearest(self, keys: Array) -> tuple[Array, Array]:
        """The row at which each key belongs, and the key that is there."""
        if len(keys) < FEWEST_FOR_THE_INDEX:
            rows = np.searchsorted(self.keys, keys)
            return rows, self.keys.take(rows, mode="clip")
        shift, starts = self._index
        rows = starts.take((keys >> shift).view(np.int64)).astype(np.intp)
        there = self.keys.take(rows, mode="clip")
        behind = np.flatnonzero(there < keys)
        while len(behind):
            rows[behind] = ahead = rows.take(behind) + 1
            there[behind] = met = self.keys.take(ahead, mode="clip")
            behind = behind.compress((met < keys.take(behind)) & (ahead < len(self.keys)))
        return rows, there

    @cached_property
    def _index(self) -> tuple[np.uint64, Array]:
        """Where the keys with each prefix start. Keys are spread evenly, so few share one."""
        bits = len(self.keys).bit_length()
        shift = np.uint64(64 - bits) - PLACE_BITS
        sizes = np.bincount((self.keys >> shift).view(np.int64), minlength=1 << bits)
        return shift, (np.cumsum(sizes) - sizes).astype(np.int32)


def add_tables(tables: Sequence[Table]) -> Table:
    keys = np.concatenate([table.keys for table in tables])
    # The stable sort merges runs that are already in order.
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(_changes(keys))
    values = np.concatenate([table.values for table in tables]).take(order, axis=0)
    sums = np.cumsum(values, axis=0, dtype=values.dtype, out=values)
    totals = sums.take(np.append(firsts[1:], len(keys))[: len(firsts)] - 1, axis=0)
    totals[1:] -= totals[:-1].copy()
    return Table(keys[firsts], totals)


def _changes(values: Array) -> Array:
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes
