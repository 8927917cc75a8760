"""A weight for each token, from a regression on which rows have which tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sdml.model.counts.tables import Distinct, Table
from sdml.model.training.sample import FOLDS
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
    # Each token is scaled by these powers of its Naive Bayes ratio and of its rarity. The more it is scaled
    # up, the further its weight can move.
    by_ratio: float = 0
    by_rarity: float = 0


class Texts(NamedTuple):
    """Some of one fold's texts, as rows of the regression."""

    tokens: dict[str, Presence]  # by family
    spam: Array
    weight: Array
    fold: int


def presence(found: Distinct, scales: Array) -> Presence:
    """Each of the texts' tokens, at its text's scale."""
    places = found.text.astype(np.int32), found.token.astype(np.int32)
    values = scales.astype(np.float32).take(found.text)
    return Presence(found.keys, sparse.csr_array((values, places), (len(scales), len(found.keys))))


def fit_tokens(view: str, parts: Sequence[Texts], penalty: Penalty, spread: Spread) -> list[Tables]:
    """The tables without each fold, and last their mean. This empties `parts`, to save memory."""
    columns, matrix = join(view, [part.tokens for part in parts])
    spam, weight = (
        np.concatenate([part.spam for part in parts]),
        np.concatenate([part.weight for part in parts]),
    )
    fold = np.repeat([part.fold for part in parts], [len(part.spam) for part in parts])
    fitted = list(spread(partial(_fit_without, matrix, spam, weight, fold, penalty), range(FOLDS)))
    return [as_tables(columns, each) for each in (*fitted, np.mean(fitted, axis=0))]


def join(view: str, parts: Sequence[dict[str, Presence]]) -> tuple[dict[str, Array], sparse.csr_array]:
    """One matrix of all the parts' rows, and the keys of its columns by table."""
    stacked = {f"{view} {family}": _stack([part.pop(family) for part in parts]) for family in list(parts[0])}
    matrix = sparse.hstack([each.matrix for each in stacked.values()], format="csr")
    return {name: each.keys for name, each in stacked.items()}, matrix


def as_tables(columns: dict[str, Array], weights: Array) -> Tables:
    split = np.split(weights.astype(np.float32), np.cumsum([len(keys) for keys in columns.values()])[:-1])
    return {
        name: Table(keys, values).where(abs(values) >= SMALLEST_WEIGHT)
        for (name, keys), values in zip(columns.items(), split, strict=True)
    }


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
    from sklearn.linear_model import LogisticRegression  # slow to import, and not needed with the starter

    used = (fold != held) & (weight > 0)
    matrix, spam, weight = matrix[used], spam[used], weight[used]
    if spam.all() or not spam.any() or not matrix.nnz:
        return np.zeros(matrix.shape[1], np.float32)
    present = matrix.sign().T
    ham_counts, spam_counts = (0.5 + present @ (weight * chosen) for chosen in (~spam, spam))
    ratios = np.log(spam_counts / spam_counts.sum()) - np.log(ham_counts / ham_counts.sum())
    rarity = 1 + np.log((weight.sum() + 1) / (ham_counts + spam_counts))
    scales = abs(ratios) ** penalty.by_ratio * (rarity / rarity[matrix.indices].mean()) ** penalty.by_rarity
    matrix.data = matrix.data * scales[matrix.indices]
    regression = LogisticRegression(
        C=penalty.c, solver="liblinear", dual=True, tol=1, max_iter=300, random_state=0
    )
    weights: Array = regression.fit(matrix, spam, weight).coef_[0] * scales
    return weights.astype(np.float32)
