"""The two logistic regressions that weigh evidence."""

import numpy as np
from scipy import optimize, sparse
from sklearn.linear_model import LogisticRegression

from sdml.model.bayes import logit, posterior
from sdml.model.model import Weights
from sdml.text.words import Array

# Fits weigh spam as this share of all posts, which puts their effort near the threshold where flags are decided.
SPAM_SHARE = 0.2
C = 0.02


def fit_weights(
    features: dict[str, Array],
    spam: Array,
    weight: Array,
    *,
    expected: Weights,
    firmness: float,
    signed: frozenset[str] = frozenset(),
    offset: Array | float = 0.0,
) -> Weights:
    """Weights whose sum is a log-likelihood ratio: the classes' sizes in the data leave no trace.

    With little data they stay near `expected`. None goes below zero, but for the constant and those in `signed`.
    """
    names = [*features, "base"]
    start = np.array([expected.get(name, 0.0) for name in names])
    sizes = np.array([weight[~spam].sum(), weight[spam].sum()])
    if sizes.min() > 0:
        shares = np.array([1 - SPAM_SHARE, SPAM_SHARE])
        weight = weight * (shares / sizes * (sizes / shares).min())[spam.astype(int)]
        matrix = np.column_stack([*features.values(), np.ones(len(spam))])
        spread = np.sqrt(np.average(matrix**2, axis=0, weights=weight)).clip(1)
        matrix, sign = matrix / spread, np.where(spam, 1, -1)

        def loss(scaled: Array) -> tuple[float, Array]:
            margin = sign * (matrix @ scaled + offset + logit(SPAM_SHARE))
            stray = scaled - start * spread
            slope = firmness * stray - matrix.T @ (weight * sign * posterior(-margin))
            return weight @ np.logaddexp(0, -margin) + firmness * stray @ stray / 2, slope

        bounds = [(None if name in signed or name == "base" else 0, None) for name in names]
        start = optimize.minimize(loss, start * spread, jac=True, bounds=bounds, method="L-BFGS-B").x / spread
    return dict(zip(names, start.tolist(), strict=True))


def fit_token_weights(matrix: sparse.csr_array, spam: Array, weight: Array) -> Array:
    """A weight for each column of a presence matrix, with each token first scaled by its likelihood ratio."""
    if spam.all() or not spam.any():
        return np.zeros(matrix.shape[1], np.float32)
    ham_counts, spam_counts = (0.5 + matrix.sign().T @ (weight * chosen) for chosen in (~spam, spam))
    ratios = np.log(spam_counts / spam_counts.sum()) - np.log(ham_counts / ham_counts.sum())
    scaled = sparse.csr_array(
        (matrix.data * ratios[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )
    regression = LogisticRegression(C=C, solver="liblinear", dual=True, tol=0.5, max_iter=200, random_state=0)
    weights: Array = regression.fit(scaled, spam, weight).coef_[0] * ratios
    return weights.astype(np.float32)
