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
FEWEST_FOR_THE_INDEX = 10_000


class Distinct(NamedTuple):
    """A batch's tokens, each counted once in each text that has it."""

    keys: Array  # the different tokens, sorted
    token: Array  # for each (token, text): its index in `keys`
    text: Array  # ... its text
    place: Array  # ... and its first place among the batch's tokens
    places: Array  # every place, entry by entry
    firsts: Array  # where each entry's places start among those

    def spread(self, values: Array) -> Array:
        """For each place, the value of its entry."""
        result = np.empty(len(self.places), values.dtype)
        result[self.places] = np.repeat(values, np.diff(self.firsts, append=len(self.places)))
        return result


def distinct(keys: Array, text: Array) -> Distinct:
    """Drop repeats within a text.

    >>> found = distinct(np.array([7, 7, 3, 7], np.uint64) << PLACE_BITS, np.array([0, 0, 0, 1]))
    >>> found.keys.tolist(), found.token.tolist(), found.text.tolist()
    ([3, 7], [0, 1, 1], [0, 0, 1])
    """
    packed = keys & ~_PLACE
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    places = (packed & _PLACE).view(np.int64)
    packed >>= PLACE_BITS
    text = text.astype(np.int32, copy=False).take(places)
    new_token = _changes(packed)
    firsts = np.flatnonzero(new_token | _changes(text))
    starts = np.flatnonzero(new_token.take(firsts))
    token = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(firsts)))
    different = packed.take(firsts.take(starts))
    return Distinct(different, token, text.take(firsts).astype(np.intp), places.take(firsts), places, firsts)


@dataclass(frozen=True)
class Table:
    keys: np.ndarray  # sorted, without repeats
    values: np.ndarray  # one row a key

    def get(self, keys: Array) -> Array:
        """The rows of some keys, with zeros for unknown ones. Fastest when they are sorted."""
        if not len(self.keys):
            return np.zeros((len(keys), *self.values.shape[1:]), self.values.dtype)
        rows = self._rows(keys)
        found: Array = self.values.take(rows, axis=0, mode="clip")
        found *= (self.keys.take(rows, mode="clip") == keys).reshape(-1, *[1] * (found.ndim - 1))
        return found

    def where(self, kept: Array) -> "Table":
        return Table(self.keys[kept], self.values[kept])

    def _rows(self, keys: Array) -> Array:
        if len(keys) < FEWEST_FOR_THE_INDEX:
            return np.searchsorted(self.keys, keys)
        shift, starts = self._index
        rows: Array = starts.take((keys >> shift).view(np.int64)).astype(np.intp)
        behind = np.flatnonzero(self.keys.take(rows, mode="clip") < keys)
        while len(behind):
            rows[behind] = ahead = rows.take(behind) + 1
            behind = behind[
                (self.keys.take(ahead, mode="clip") < keys.take(behind)) & (ahead < len(self.keys))
            ]
        return rows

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
