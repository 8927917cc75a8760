"""A weight for each token, from a linear classifier on which rows have which tokens."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
lazy from sklearn.svm import LinearSVC

from sdml.model.bayes import toward_neutral
from sdml.model.counts.tables import Distinct, Table
from sdml.model.training.sample import FOLDS
from sdml.model.views.view import USUAL_TOKENS
from sdml.text.words import Array

# Like `map`. A caller may pass one that uses several cores.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Tables = dict[str, Table]

# Dropping smaller weights makes the tables a fraction of the size, and scoring faster.
SMALLEST_WEIGHT = 0.003
# A small corpus cannot spare the tokens that only one text has. In a large one they only take memory.
FEW_ROWS = 2000
# The support vector machine's C. On later titles, 0.004 made a tenth more errors, and 0.05 about as many.
LOOSENESS = 0.02
# How much freer a token is for being rare, and for leaning to one class. Powers of 1 and 0 made 5% more
# errors. A whole text's tokens take their leaning in full, which makes a tenth fewer on mail and comments.
RARITY_POWER, RATIO_POWER = 1.5, 0.5
# The log odds that its margin stands for.
MARGIN = 4


class Presence(NamedTuple):
    keys: Array
    matrix: sparse.csr_array  # rows by keys


class Texts(NamedTuple):
    """Some of one fold's texts, as rows of the regression."""

    tokens: dict[str, Presence]  # by family
    spam: Array
    weight: Array
    fold: int


class _Problem(NamedTuple):
    matrix: sparse.csr_array
    family: Array  # of each column
    spam: Array
    weight: Array
    fold: Array
    with_ratios: bool  # whether likelihood ratios are wanted too


def presence(found: Distinct, scales: Array) -> Presence:
    """Each of the texts' tokens, at its text's scale."""
    places = found.text.astype(np.int32), found.token.astype(np.int32)
    values = scales.astype(np.float32).take(found.text)
    return Presence(found.keys, sparse.csr_array((values, places), (len(scales), len(found.keys))))


def fit_tokens(view: str, parts: Sequence[Texts], spread: Spread) -> list[Tables]:
    """The tables without each fold, and last their mean. This empties `parts`, to save memory."""
    columns, matrix = join(view, [part.tokens for part in parts])
    problem = _Problem(
        matrix,
        np.repeat(np.arange(len(columns)), [len(keys) for keys in columns.values()]),
        np.concatenate([part.spam for part in parts]),
        np.concatenate([part.weight for part in parts]),
        np.repeat([part.fold for part in parts], [len(part.spam) for part in parts]),
        with_ratios=view == "whole",
    )
    fitted = list(spread(partial(_fit_without, problem), range(FOLDS)))
    if problem.with_ratios:
        columns |= {name.replace(" ", " ratio "): keys for name, keys in columns.items()}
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
    """The parts as one matrix, over the tokens that two rows have, or one if the rows are few."""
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
    shared = np.bincount(matrix.indices, minlength=len(keys)) > (matrix.shape[0] > FEW_ROWS)
    return Presence(keys[shared], matrix[:, shared])


def _fit_without(problem: _Problem, held: int) -> Array:
    """Each token's correction and then, if wanted, each one's part in a mean log-likelihood ratio."""
    used, family = (problem.fold != held) & (problem.weight > 0), problem.family
    matrix, spam, weight = problem.matrix[used], problem.spam[used], problem.weight[used]
    if spam.all() or not spam.any() or not matrix.nnz:
        return np.zeros(len(family) * (1 + problem.with_ratios), np.float32)

    def in_family(values: Array) -> Array:
        return np.maximum(np.bincount(family, values), 1e-9)[family]

    in_ham, in_spam = (matrix.sign().T @ (weight * chosen) for chosen in (~spam, spam))
    seen = in_ham + in_spam
    ham_shares, spam_shares = toward_neutral(in_ham / in_family(in_ham), in_spam / in_family(in_spam), seen)
    ratios = np.log(spam_shares / ham_shares)
    # The further a token is scaled up, the further its weight can move.
    rarity = 1 + np.log((weight.sum() + 1) / (seen + 1))
    scales = rarity**RARITY_POWER * abs(ratios) ** (1 if problem.with_ratios else RATIO_POWER)
    scales *= np.sqrt(in_family(seen) / in_family(seen * scales**2))  # no family outweighs another
    matrix.data = matrix.data * scales[matrix.indices]
    machine = LinearSVC(C=LOOSENESS, dual=True, tol=0.1, max_iter=300, random_state=0, intercept_scaling=5)
    corrections = MARGIN * machine.fit(matrix, spam, weight).coef_[0] * scales
    return np.concatenate(
        [corrections, ratios / USUAL_TOKENS] if problem.with_ratios else [corrections], dtype=np.float32
    )
