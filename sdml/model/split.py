"""Splitting a corpus by time, with copies, threads and campaigns kept on one side."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sdml.model.sample import POSTS_AT_ONCE, Sample
from sdml.post import Post
from sdml.text.tokens import word_pairs
from sdml.text.words import Array, Words, combine

TEST_SHARE = 0.2
# Two texts that share four fifths of their word pairs match in one of these bands five times in six.
BANDS, HASHES_A_BAND = 6, 6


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
    contacts = [{*reading.title.contacts, *reading.body.contacts} for reading in sample.readings]
    in_ham = Counter(
        contact for found, spam in zip(contacts, sample.spam, strict=True) if not spam for contact in found
    )
    for index, (post, fingerprint) in enumerate(zip(posts, sample.fingerprints().tolist(), strict=True)):
        yield index, ("copy", fingerprint)
        if post.site and (thread := post.question_id or post.id):
            yield index, (post.site, thread)
        yield from ((index, contact) for contact in contacts[index] if not in_ham[contact])
    for start in range(0, len(posts), POSTS_AT_ONCE):
        part = sample.readings[start : start + POSTS_AT_ONCE]
        pairs = word_pairs(Words([reading.body.text or reading.title.text for reading in part]))
        texts, firsts = np.unique(pairs.text, return_index=True)
        for band in range(BANDS if len(texts) else 0):
            salts = np.arange(band * HASHES_A_BAND, (band + 1) * HASHES_A_BAND, dtype=np.uint64)
            signature = np.minimum.reduceat(combine(pairs.keys, salts[:, None]), firsts, axis=1).sum(0)
            yield from zip((start + texts).tolist(), signature.tolist(), strict=True)
