"""The logistic regression that weighs a few features against each other."""

import numpy as np
from scipy import optimize

from sdml.model.bayes import logit, posterior
from sdml.model.model import Weights
from sdml.text.words import Array

# A fit weighs spam as this share of all posts, which puts its effort near the threshold for a flag.
SPAM_SHARE = 0.2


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

    With little data they stay near `expected`. Only the constant and those in `signed` may be negative,
    so that a clue never points against its own likelihoods.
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
