"""A weight for each token, from a regression on which rows have which tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from sdml.model.sample import FOLDS
from sdml.model.tables import Distinct, Table
from sdml.text.words import Array

# Like `map`. A caller may pass one that uses several cores.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Tables = dict[str, Table]

# Dropping smaller weights makes the tables a fraction of the size, and scoring faster.
SMALLEST_WEIGHT = 0.003


class Presence(NamedTuple):
    keys: Array
    matrix: sparse.csr_array  # rows by keys


class Penalty(NamedTuple):
    c: float
    # Whether each token is scaled by its Naive Bayes ratio, so that a rare one's weight stays near that.
    by_ratios: bool


class TokenWeights(NamedTuple):
    mean: Tables
    without: list[Tables]  # each fold
    scores: Array  # each row's, from the fit that left it out


def presence(found: Distinct, scales: Array) -> Presence:
    """Each of the texts' tokens, at its text's scale."""
    places = found.text.astype(np.int32), found.token.astype(np.int32)
    values = scales.astype(np.float32).take(found.text)
    return Presence(found.keys, sparse.csr_array((values, places), (len(scales), len(found.keys))))


def fit_tokens(
    sources: dict[str, list[Presence]],
    spam: Array,
    weight: Array,
    fold: Array,
    penalty: Penalty,
    spread: Spread,
) -> TokenWeights:
    stacked = [_stack(parts) for parts in sources.values()]
    matrix = sparse.hstack([each.matrix for each in stacked], format="csr")
    keys = dict(zip(sources, (each.keys for each in stacked), strict=True))
    del stacked
    fitted = list(spread(partial(_fit_without, matrix, spam, weight, fold, penalty), range(FOLDS)))
    scores = np.zeros(len(spam))
    for held, weights in enumerate(fitted):
        scores[fold == held] = matrix[fold == held] @ weights

    def tables(weights: Array) -> Tables:
        split = np.split(weights, np.cumsum([len(each) for each in keys.values()])[:-1])
        return {
            name: Table(keys[name], values).where(abs(values) >= SMALLEST_WEIGHT)
            for name, values in zip(keys, split, strict=True)
        }

    return TokenWeights(tables(np.mean(fitted, axis=0)), [tables(each) for each in fitted], scores)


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


def _fit_without(
    matrix: sparse.csr_array, spam: Array, weight: Array, fold: Array, penalty: Penalty, held: int
) -> Array:
    used = (fold != held) & (weight > 0)
    matrix, spam, weight = matrix[used], spam[used], weight[used]
    if spam.all() or not spam.any() or not matrix.nnz:
        return np.zeros(matrix.shape[1], np.float32)
    ratios = np.ones(matrix.shape[1])
    if penalty.by_ratios:
        ham_counts, spam_counts = (0.5 + matrix.sign().T @ (weight * chosen) for chosen in (~spam, spam))
        ratios = np.log(spam_counts / spam_counts.sum()) - np.log(ham_counts / ham_counts.sum())
        matrix.data = matrix.data * ratios[matrix.indices]
    regression = LogisticRegression(
        C=penalty.c, solver="liblinear", dual=True, tol=1, max_iter=300, random_state=0
    )
    weights: Array = regression.fit(matrix, spam, weight).coef_[0] * ratios
    return weights.astype(np.float32)
