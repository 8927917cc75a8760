"""Splitting a corpus by time, with copies, threads and campaigns kept on one side."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sdml.model.training.sample import POSTS_AT_ONCE, Sample
from sdml.post import Post
from sdml.text.copies.index import near_copies
from sdml.text.copies.minhash import sketch
from sdml.text.words import Array

TEST_SHARE = 0.2


def is_test(posts: Sequence[Post], sample: Sample, strata: Sequence[int]) -> Array:
    """The last fifth of each stratum (a run of posts in time order), less all tied to earlier ones."""
    late = np.concatenate([np.arange(size) >= size * (1 - TEST_SHARE) for size in strata])
    nodes: dict[Hashable, int] = {}
    edges = [(post, len(posts) + nodes.setdefault(tie, len(nodes))) for post, tie in _ties(posts, sample)]
    size = len(posts) + len(nodes)
    graph = sparse.coo_array(
        (np.ones(len(edges)), tuple(np.array(edges, int).reshape(-1, 2).T)), (size, size)
    )
    group = connected_components(graph, directed=False)[1][: len(posts)]
    test: Array = ~np.isin(group, group[~late])
    return test


def _ties(posts: Sequence[Post], sample: Sample) -> Iterator[tuple[int, Hashable]]:
    contacts = [reading.contacts for reading in sample.readings]
    in_ham = Counter(
        contact for found, spam in zip(contacts, sample.spam, strict=True) if not spam for contact in found
    )
    for index, (post, fingerprint) in enumerate(zip(posts, sample.fingerprints().tolist(), strict=True)):
        yield index, ("copy", fingerprint)
        if post.site and (thread := post.question_id or post.id):
            yield index, (post.site, thread)
        yield from ((index, contact) for contact in contacts[index] if not in_ham[contact])
    texts = [reading.body.text or reading.title.text for reading in sample.readings]
    sketches = [sketch(texts[start : start + POSTS_AT_ONCE]) for start in range(0, len(texts), POSTS_AT_ONCE)]
    for first, second in zip(*near_copies(np.concatenate(sketches)), strict=True) if texts else ():
        yield from ((int(index), ("near copy", first)) for index in (first, second))
