"""The posts of the last days, as much of them as it takes to find those that are like another."""

from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sdml.clock import DAY
from sdml.model.memory.entries import authors
from sdml.model.memory.weights import LIKE_SPAM
from sdml.store.database import Database
from sdml.store.state.memory import recent
from sdml.store.state.memory.recent import Position, RecentPost
from sdml.text.copies.index import Index
from sdml.text.copies.minhash import COPY, sketch
from sdml.text.words import Array, name_keys

# Spam that is still up after this long is seldom part of the campaign at hand.
SECONDS = 3 * DAY
BLOCK = 1000


class _Block(NamedTuple):
    scored_at: Array
    seqs: Array
    sketches: Array
    names: Array  # the keys of the posts' contacts and authors
    name_seqs: Array


class Window:
    def __init__(self, state: Database) -> None:
        self._state, self._position = state, Position(0, 0)
        self._blocks: deque[_Block] = deque()

    def advance(self, now: float) -> tuple[list[RecentPost], Array]:
        """Take in up to a `BLOCK` of newly scored posts, and return them with their sketches."""
        while self._blocks and self._blocks[0].scored_at.max() < now - SECONDS:
            self._blocks.popleft()
        # A position in the future means that the clock was set back.
        self._position = min(max(self._position, Position(now - SECONDS, 0)), Position(now, 0))
        with self._state.read() as connection:
            arrivals = recent.arrivals(connection, self._position, now, BLOCK)
        sketches = sketch([each.text for each in arrivals])
        if arrivals:
            self._position = arrivals[-1].position
            self._keep(arrivals, sketches)
        return arrivals, sketches

    def matching(self, sketches: Array, names: Collection[str]) -> set[int]:
        """The `seq` of each post that is like one of these texts or has one of these contacts or authors."""
        index, keys, seqs = Index(sketches), name_keys(list(names)), set[int]()
        for block in self._blocks:
            near = index.near(block.sketches)
            alike = (near.overlap >= COPY) | (
                LIKE_SPAM.weigh(near.resemblance, np.zeros(len(near.found))) > 0
            )
            seqs.update(
                block.seqs[near.sought[alike]].tolist(), block.name_seqs[np.isin(block.names, keys)].tolist()
            )
        return seqs

    def _keep(self, arrivals: Sequence[RecentPost], sketches: Array) -> None:
        named = [
            (name, each.position.seq) for each in arrivals for name in (*each.contacts, *authors(each.post))
        ]
        block = _Block(
            np.array([each.position.scored_at for each in arrivals]),
            np.array([each.position.seq for each in arrivals]),
            sketches,
            name_keys([name for name, _ in named]),
            np.array([seq for _, seq in named], int),
        )
        if self._blocks and len(self._blocks[-1].seqs) < BLOCK:
            block = _Block(*map(np.concatenate, zip(self._blocks.pop(), block, strict=True)))
        self._blocks.append(block)
