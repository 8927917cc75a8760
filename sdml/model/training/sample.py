"""The bounded sample of posts that weights are fitted on, and its folds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sdml.model.counts.counts import Counts, add_counts, count
from sdml.post import Post
from sdml.text.reading import Reading, read
from sdml.text.words import Array, name_keys

Sort = Literal["spam", "ordinary", "near miss"]

FOLDS = 5
POSTS_AT_ONCE = 2000
NEWEST_WORTH = 4  # beside the oldest spam. On later titles, this makes 3% fewer errors than 1
# The most posts of each sort, without and with a body. These bound the time that `prepare` takes.
MOST: dict[Sort, tuple[int, int]] = {
    "spam": (30_000, 8_000),
    "ordinary": (40_000, 16_000),
    "near miss": (2_000, 2_000),
}


def choose[T](rows: Sequence[T], sort: Sort, *, with_body: bool, scale: float = 1) -> list[T]:
    """From rows in time order: the latest run of spam, which keeps campaigns whole, or evenly spaced ham."""
    most = int(MOST[sort][with_body] * scale)
    if sort == "spam" or len(rows) <= most:
        return list(rows[-most:])
    return [rows[index * len(rows) // most] for index in range(most)]


@dataclass(frozen=True)
class Sample:
    """Labelled posts, each sort in time order."""

    readings: list[Reading]
    spam: Array
    copies: Array  # how many times the counts hold each
    weights: Array
    groups: Array  # a fold for each post that must stay with its site, blog or campaign, or else -1
    shares: tuple[float, ...] = (1, 1, 1, 1)  # what its words count for in each column of the counts

    @classmethod
    def of(cls, posts: Sequence[Post], readings: list[Reading] | None = None) -> Sample:
        spam, ones = np.array([post.label == "spam" for post in posts], bool), np.ones(len(posts), int)
        return cls(readings or [read(post) for post in posts], spam, ones, ones, -ones)

    def favouring_recent(self) -> Sample:
        """Campaigns pass, so the newest spam says most about the next."""
        ramp, weights = np.geomspace(1, NEWEST_WORTH, self.spam.sum()), self.weights.astype(float)
        weights[self.spam] *= ramp / ramp.mean()
        return replace(self, weights=weights)

    def take(self, indices: Array) -> Sample:
        spam, copies, weights, groups = (
            each[indices] for each in (self.spam, self.copies, self.weights, self.groups)
        )
        return Sample([self.readings[index] for index in indices], spam, copies, weights, groups, self.shares)

    def fingerprints(self) -> Array:
        return name_keys([f"{each.title.text}\n{each.body.text}" for each in self.readings]).astype(np.uint32)

    def counted_again(self, fingerprints: Array) -> Sample:
        return replace(self, copies=self.copies + np.isin(self.fingerprints(), fingerprints))

    def counts(self) -> Counts:
        indices = np.repeat(np.arange(len(self.spam)), self.copies)
        parts = map(self.take, np.split(indices, range(POSTS_AT_ONCE, len(indices), POSTS_AT_ONCE)))
        return add_counts([count(part.readings, part.spam) for part in parts])

    def folds(self) -> list[Array]:
        """Blocks of time: a campaign's product name must look as new as it will live."""
        strata = defaultdict(list)
        for index, (reading, spam) in enumerate(zip(self.readings, self.spam.tolist(), strict=True)):
            strata[spam, bool(reading.body.text), "" if spam else reading.site].append(index)
        fold = np.zeros(len(self.spam), int)
        for number, ((_, _, site), members) in enumerate(sorted(strata.items())):
            # A site with a handful of posts would otherwise always land in the first folds.
            fold[members] = (
                np.arange(len(members)) * FOLDS // len(members) + (number if site else 0)
            ) % FOLDS
        fold = np.where(self.groups < 0, fold, self.groups)
        return [np.flatnonzero(fold == each) for each in range(FOLDS)]
