"""A weight for each token, from a regression on which rows have which tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from sdml.model.evidence import Source
from sdml.model.sample import FOLDS
from sdml.model.tables import Table
from sdml.text.words import Array

# Like `map`. A caller may pass one that uses several cores.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

C = 0.2
# Dropping smaller weights makes the tables a fraction of the size, and scoring faster.
SMALLEST_WEIGHT = 0.003


class Presence(NamedTuple):
    keys: Array
    matrix: sparse.csr_array  # rows by keys


def presence(source: Source) -> Presence:
    found, counted = source.found, source.presence > 0
    places = found.text[counted].astype(np.int32), found.token[counted].astype(np.int32)
    shape = source.words.count, len(found.keys)
    return Presence(found.keys, sparse.csr_array((source.presence[counted], places), shape))


def fit_tokens(
    sources: dict[str, list[Presence]], spam: Array, weight: Array, fold: Array, spread: Spread
) -> tuple[dict[str, Table], Array]:
    """Each source's weights, averaged over the folds, and each row's score from the fit that left it out."""
    stacked = [_stack(parts) for parts in sources.values()]
    matrix = sparse.hstack([each.matrix for each in stacked], format="csr")
    scores, mean = np.zeros(len(spam)), np.zeros(matrix.shape[1], np.float32)
    for held, weights in enumerate(spread(partial(_fit_without, matrix, spam, weight, fold), range(FOLDS))):
        scores[fold == held] = matrix[fold == held] @ weights
        mean += weights / FOLDS
    split = np.split(mean, np.cumsum([len(each.keys) for each in stacked])[:-1])
    tables = (
        Table(each.keys, values).where(abs(values) >= SMALLEST_WEIGHT)
        for each, values in zip(stacked, split, strict=True)
    )
    return dict(zip(sources, tables, strict=True)), scores


def _stack(parts: Sequence[Presence]) -> Presence:
    """The parts as one matrix, over the tokens that at least two rows have."""
    keys = np.sort(np.concatenate([part.keys for part in parts]))
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    widened = [
        sparse.csr_array(
            (matrix.data, np.searchsorted(keys, own).astype(np.int32)[matrix.indices], matrix.indptr),
            (matrix.shape[0], len(keys)),
        )
        for own, matrix in parts
    ]
    matrix = sparse.vstack(widened, format="csr")
    shared = np.bincount(matrix.indices, minlength=len(keys)) >= 2
    return Presence(keys[shared], matrix[:, shared])


def _fit_without(matrix: sparse.csr_array, spam: Array, weight: Array, fold: Array, held: int) -> Array:
    used = (fold != held) & (weight > 0)
    matrix, spam, weight = matrix[used], spam[used], weight[used]
    if spam.all() or not spam.any() or not matrix.nnz:
        return np.zeros(matrix.shape[1], np.float32)
    # Each token is first scaled by its Naive Bayes ratio, so a rare token's weight stays near what that says.
    ham_counts, spam_counts = (0.5 + matrix.sign().T @ (weight * chosen) for chosen in (~spam, spam))
    ratios = np.log(spam_counts / spam_counts.sum()) - np.log(ham_counts / ham_counts.sum())
    matrix.data = matrix.data * ratios[matrix.indices]
    regression = LogisticRegression(C=C, solver="liblinear", dual=True, tol=1, max_iter=300, random_state=0)
    weights: Array = regression.fit(matrix, spam, weight).coef_[0] * ratios
    return weights.astype(np.float32)
