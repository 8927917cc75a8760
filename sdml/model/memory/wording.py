"""The judged post that each post's wording is most like, and what that says."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdml.clock import DAY
from sdml.model.memory.entries import HAM, SPAM, Judged
from sdml.model.memory.shelves import Shelves
from sdml.model.memory.weights import LIKE_HAM, LIKE_SPAM
from sdml.text.copies.index import Matches
from sdml.text.copies.minhash import COPY, sketch
from sdml.text.reading import Reading
from sdml.text.words import Array

# Judged copies of a text vote with this power of their overlap. The same text then outvotes five that are
# a sentence away from it, but one slip does not outvote five posts that are about as near.
SHARPNESS = 12
# The model has learned the corpus's spam, so a post with lower log odds than these is no repost of it. Most
# ordinary posts are below, and comparing them all would slow bulk scoring by a seventh.
PLAINLY_HONEST = -9.0
# A spammer's own earlier copies are seldom older than this.
CAMPAIGN_SECONDS = 3 * DAY


class Neighbour(NamedTuple):
    judged: Judged
    weight: float  # for its label
    is_copy: bool
    matches: int  # how many posts with its label are near enough to count
    votes: tuple[float, int]  # of all the copies with its label, and its row to break a tie for the later one


def neighbours(
    shelves: Shelves, readings: Sequence[Reading], odds: Array
) -> tuple[dict[int, Neighbour], dict[int, Neighbour]]:
    """The nearest spam and the nearest ham, by the index of each post that has one near enough to count."""
    sides: tuple[dict[int, Neighbour], dict[int, Neighbour]] = {}, {}
    if not shelves:
        return sides
    matches = _matches(shelves, readings, odds > PLAINLY_HONEST)
    for nearest, label, curve in zip(sides, (SPAM, HAM), (LIKE_SPAM, LIKE_HAM), strict=True):
        posts, rows, overlap, resemblance = matches.where(shelves.labels[matches.found] == label)
        weights, copies = curve.weigh(resemblance, shelves.ages[rows]), overlap * (overlap >= COPY)
        votes = np.bincount(posts, copies**SHARPNESS)
        near = np.bincount(posts, weights + copies > 0)
        order = np.lexsort((rows, weights, copies, posts))
        best = order[np.diff(posts[order], append=-1) != 0]
        for match in best[weights[best] + copies[best] > 0].tolist():
            post, row = posts.item(match), rows.item(match)
            nearest[post] = Neighbour(
                shelves.judged(row),
                weights.item(match),
                copies.item(match) > 0,
                int(near[post]),
                (votes.item(post), row),
            )
    return sides


def _matches(shelves: Shelves, readings: Sequence[Reading], doubted: Array) -> Matches:
    """Every post is compared with the labels, and the doubted ones with the corpus too."""
    compared = np.flatnonzero(doubted | shelves.has_labels)
    matches = shelves.near(sketch([readings[index].text for index in compared.tolist()]))
    matches = matches._replace(sought=compared[matches.sought])
    # A fainter likeness to the corpus's spam is already in the model's weights, and would count twice.
    reposts = doubted[matches.sought] & (matches.overlap >= COPY)
    return matches.where(reposts | (matches.found >= shelves.in_corpus))


def may_have_borrowed(spam: Neighbour, post: Judged, rare: set[str]) -> bool:
    """Whether the wording that the two share may be honest, so that the post is what the spam copied."""
    left_out = (spam.judged.contacts - post.contacts) & rare
    if left_out and not adds_an_advert(post, spam.judged, rare):
        return True
    # Spam can advertise a popular site too.
    if post.contacts < spam.judged.contacts and not post.contacts & rare:
        return True
    return _outranks(post, spam.judged) and not (spam.is_copy and post.contacts & rare)


def adds_an_advert(post: Judged, other: Judged, rare: set[str]) -> bool:
    return bool((post.contacts - other.contacts) & rare)


def _outranks(post: Judged, spam: Judged) -> bool:
    """Whether a post's author is another than the spam's, and is established or wrote it long before."""
    if post.authors & spam.authors:
        return False
    both_known = bool(post.authors and spam.authors)
    return (post.established and not spam.established) or (both_known and lead(post, spam) > CAMPAIGN_SECONDS)


def lead(post: Judged, spam: Judged) -> float:
    """How many seconds before the spam a post was written, or 0 if that is not known."""
    return spam.created_at - post.created_at if post.created_at and spam.created_at else 0
