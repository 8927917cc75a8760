"""Grouping posts into waves: near copies, and posts that push the same rare contact. Pure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sdml.post import Post
from sdml.text.copies.index import near_copies
from sdml.text.copies.minhash import BINS, sketch
from sdml.text.reading import read
from sdml.text.words import Array

Rare = Callable[[Collection[str]], Collection[str]]  # picks the rare ones from some contacts


class Fingerprint(NamedTuple):
    contacts: frozenset[str]
    sketch: Array


class Group(NamedTuple):
    members: list[int]  # positions among the posts given, in order
    contacts: list[str]  # the rare ones that members share; none when only their wording joins them


def group(posts: Sequence[Post], rare: Rare) -> list[Group]:
    """Every post in exactly one group, in the order of each group's first member."""
    return group_fingerprints([_fingerprint(post) for post in posts], rare)


def group_fingerprints(prints: Sequence[Fingerprint], rare: Rare) -> list[Group]:
    holders: dict[str, list[int]] = defaultdict(list)
    for position, each in enumerate(prints):
        for contact in each.contacts:
            holders[contact].append(position)
    shared = sorted(rare([contact for contact, members in holders.items() if len(members) > 1]))
    first, second = near_copies(sketches_of(prints))
    ties = [(holders[contact][0], member) for contact in shared for member in holders[contact][1:]]
    leaders = _leaders(len(prints), [*ties, *zip(first.tolist(), second.tolist(), strict=True)])
    groups = {leader: Group([], []) for leader in leaders}
    for position, leader in enumerate(leaders):
        groups[leader].members.append(position)
    for contact in shared:
        groups[leaders[holders[contact][0]]].contacts.append(contact)
    return list(groups.values())


def sketches_of(prints: Sequence[Fingerprint]) -> Array:
    return np.array([each.sketch for each in prints], np.uint16).reshape(-1, BINS)


def _leaders(count: int, ties: list[tuple[int, int]]) -> list[int]:
    """For each position, one that stands for all those that ties lead it to (union-find).

    >>> _leaders(4, [(1, 3), (0, 3)])
    [0, 0, 2, 0]
    """
    above = list(range(count))

    def leader(position: int) -> int:
        while above[position] != position:
            above[position] = above[above[position]]
            position = above[position]
        return position

    for first, second in ties:
        above[leader(second)] = leader(first)
    return [leader(position) for position in range(count)]


@lru_cache(maxsize=1000)
def _fingerprint(post: Post) -> Fingerprint:
    reading = read(post)
    return Fingerprint(frozenset(reading.contacts), sketch([reading.text])[0])
