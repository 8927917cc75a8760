"""What a feature is."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdml.model.combine import GROUPS
from sdml.text.words import Array
lazy from sdml.model.batch import Batch

# Clues, each as the index of its post, its kind and text, and its weight.
type Owned = Iterable[tuple[int, tuple[str, str], float]]
# Weights, and the function that makes clues of them. Naming words is slow, so the weights of all the
# features that share such a function are added up first.
type Unnamed = Iterable[tuple[Callable[[Array], Owned], Array]]
type Compute = Callable[[Batch], Evidence]


class Evidence(NamedTuple):
    """A feature's value for each post of a batch, which is zero where the post does not say."""

    values: Array
    quotes: Mapping[int, str] = {}  # what the clue points at in a post
    # Where many clues make up a value: those clues, given each post's weight for the feature.
    itemise: Callable[[Array], Unnamed] | None = None

    @classmethod
    def found(cls, posts: int, quotes: Mapping[int, str], values: Iterable[float] | None = None) -> Evidence:
        """For a feature that few posts have. Its value in those is 1, unless given."""
        every = np.zeros(posts)
        every[list(quotes)] = 1 if values is None else list(values)
        return cls(every, quotes)

    def times(self, factors: Array) -> Evidence:
        itemise = self.itemise
        return Evidence(
            self.values * factors,
            self.quotes,
            None if itemise is None else lambda weights: itemise(weights * factors),
        )

    def above_zero(self) -> Evidence:
        return self.times(self.values > 0)

    def below_zero(self) -> Evidence:
        return self.times(self.values < 0)


@dataclass(frozen=True)
class Feature:
    name: str  # in a stored model. What follows any colon is also the words of its clue
    group: str  # which decides the hypotheses that weigh it: see combine.py
    start: float  # its weight until the data says otherwise. A fitted weight keeps this sign
    compute: Compute

    def __post_init__(self) -> None:
        if self.group not in GROUPS:
            raise ValueError(f"No hypothesis would weigh '{self.name}'. Put it in one of {sorted(GROUPS)}.")

    def clues(self, evidence: Evidence, weights: Array) -> Unnamed:
        if evidence.itemise:
            return evidence.itemise(weights)
        kind = self.name.rpartition(": ")[2]

        def named(weighed: Array) -> Owned:
            for post in np.flatnonzero(weighed).tolist():
                yield post, (kind, evidence.quotes.get(post, "")), weighed.item(post)

        return [(named, evidence.values * weights)]


def feature(name: str, *, group: str, start: float) -> Callable[[Compute], Feature]:
    return lambda compute: Feature(name, group, start, compute)
