"""Grouping posts into waves: near copies, and posts that push the same rare contact. Pure."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdml.post import Post
from sdml.text.contacts import find_contacts
from sdml.text.folding import fold
from sdml.text.markup import read_body

# Two texts are near copies when they share this much of their runs of letters (Jaccard, by MinHash).
SIMILARITY = 0.55
RUN_LENGTH = 8
COMPARED_LETTERS = 2000
_MULTIPLIERS = np.random.default_rng(0).integers(0, 2**32, size=(96, 1), dtype=np.uint32) | 1
_PLACES = np.random.default_rng(1).integers(0, 2**32, size=RUN_LENGTH, dtype=np.uint32)
_NOT_A_LETTER = re.compile(r"\W+")


class Fingerprint(NamedTuple):
    contacts: frozenset[str]
    sketch: NDArray[np.uint32]


class Group(NamedTuple):
    members: list[int]  # positions among the posts given, in order
    contacts: list[str]  # the rare ones that members share; none when only their wording joins them


def group(posts: Sequence[Post], rare_contacts: Callable[[Post], Collection[str]]) -> list[Group]:
    """Every post in exactly one group, in the order of each group's first member."""
    prints = [fingerprint(post) for post in posts]
    holders: dict[str, list[int]] = defaultdict(list)
    for position, mark in enumerate(prints):
        for contact in mark.contacts:
            holders[contact].append(position)
    shared = {
        contact: members
        for contact, members in holders.items()
        if len(members) > 1 and contact in rare_contacts(posts[members[0]])
    }
    sketches = np.array([mark.sketch for mark in prints])
    copies = [np.flatnonzero((sketches == sketch).mean(axis=1) >= SIMILARITY).tolist() for sketch in sketches]

    first = np.arange(len(posts))  # each post's group, named by its first member
    for linked in (*shared.values(), *copies):
        if (first[linked] != first[linked[0]]).any():
            first[np.isin(first, first[linked])] = first[linked].min()
    return [
        Group(
            np.flatnonzero(first == leader).tolist(),
            sorted(contact for contact, members in shared.items() if first[members[0]] == leader),
        )
        for leader in sorted(set(first.tolist()))
    ]


@lru_cache(maxsize=1000)
def fingerprint(post: Post) -> Fingerprint:
    text = fold(f"{post.own_title}\n{read_body(post.body or '').text}")
    # A post without letters is a copy only of the very same text.
    letters = _NOT_A_LETTER.sub("", text)[:COMPARED_LETTERS] or post.text_hash
    codes = np.frombuffer(letters.ljust(RUN_LENGTH).encode("utf-32-le"), dtype=np.uint32)
    runs = np.correlate(codes, _PLACES)
    return Fingerprint(frozenset(find_contacts(text)), (_MULTIPLIERS * (runs ^ runs >> 15)).min(axis=1))
