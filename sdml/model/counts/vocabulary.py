"""Counts together with the spelling of their words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from sdml.model.counts.counts import Counts, add_counts, add_names, count, negated, no_counts
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.tables import Table
from sdml.post import Post
from sdml.text.reading import BODY, TITLE, batches, read
from sdml.text.words import LONGEST_WORD


@dataclass
class Vocabulary:
    counts: Counts = field(default_factory=no_counts)
    names: dict[int, str] = field(default_factory=dict)

    def pruned(self, limits: dict[str, int]) -> Vocabulary:
        """Without the tokens that no post has, nor the rarest of any table over its limit."""
        counts = {}
        for name, table in self.counts.items():
            table = Table(table.keys, np.maximum(table.values, 0))
            ham, spam = table.values[:, 0] + table.values[:, 2], table.values[:, 1] + table.values[:, 3]
            # One sighting says more in the class that has less text.
            worth = ham / np.sqrt(max(ham.sum(), 1)) + spam / np.sqrt(max(spam.sum(), 1))
            excess = len(worth) - limits.get(name, len(worth))
            counts[name] = table.where(worth > (np.partition(worth, excess)[excess] if excess > 0 else 0))
        keys = counts["word"].keys.tolist()
        return Vocabulary(counts, {key: self.names[key] for key in keys if key in self.names})

    def word_rows(self, weighed: Counts) -> Iterator[tuple[str, int, int, float, float, float, float]]:
        """Each word, its ham and spam counts, and the likelihoods in a body and a title that scoring uses."""
        keys, values = self.counts["word"].keys, self.counts["word"].values
        likelihoods = Likelihoods(weighed)
        columns = [
            *(values[:, :2] + values[:, 2:]).T,
            *likelihoods.of_tokens("word", BODY, weighed["word"].values),
            *likelihoods.of_tokens("word", TITLE, weighed["word"].values),
        ]
        names = (self.names.get(key, "") for key in keys.tolist())
        rows = zip(names, *(column.tolist() for column in columns), strict=True)
        return (row for row in rows if 0 < len(row[0]) <= LONGEST_WORD)


def vocabulary_of(posts: Sequence[Post]) -> Vocabulary:
    """Count labelled posts."""
    names: dict[int, str] = {}
    parts = [
        count([read(post) for post in batch], np.array([post.label == "spam" for post in batch]), names)
        for batch in batches(posts)
    ]
    return Vocabulary(add_counts(parts), names)


def add_vocabularies(parts: Sequence[Vocabulary]) -> Vocabulary:
    names = dict(parts[0].names)
    for part in parts[1:]:
        add_names(names, part.names)
    return Vocabulary(add_counts([part.counts for part in parts]), names)


def difference(learned: Sequence[Post], unlearned: Sequence[Post]) -> Vocabulary:
    added, gone = (vocabulary_of([*filter(teaches, posts)]) for posts in (learned, unlearned))
    return add_vocabularies([added, Vocabulary(negated(gone.counts))])


def teaches(post: Post) -> bool:
    """Whether a corpus post is learned from. A report on an established author is mostly self-vandalism."""
    return not (post.label == "spam" and post.by_established_author)
