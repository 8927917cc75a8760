"""The formulas of Naive Bayes, in logs."""

from typing import Any

import numpy as np

from sdml.text.words import Array


def m_estimate(count: Any, total: Any, m: Any, expected: Any) -> Any:
    """A share, pulled toward the expected one as if by `m` more observations.

    >>> m_estimate(0, 10, m=2, expected=0.5) == 1 / 12
    True
    """
    return (count + m * expected) / (total + m)


def logit(probability: Any) -> Any:
    return np.log(probability) - np.log1p(-probability)


def log_odds(prior: float, log_ratios: Any) -> Any:
    """log(p(S)·∏P(w|S) / p(H)·∏P(w|H)), given the sum of log(P(w|S) / P(w|H))."""
    return logit(prior) + log_ratios


def posterior(odds: Any) -> Any:
    """The normalized posterior for some log odds, with no overflow however large they are.

    >>> round(float(posterior(log_odds(0.008, np.log(0.98 / 0.03)))), 2)
    0.21
    """
    return np.exp(-np.logaddexp(0, -odds))


def gaussian_log_density(values: Any, samples: Array) -> Any:
    deviation = max(samples.std(ddof=1), 1e-6)
    return -0.5 * ((values - samples.mean()) / deviation) ** 2 - np.log(deviation * np.sqrt(2 * np.pi))


def toward_neutral(ham: Array, spam: Array, seen: Array) -> tuple[Array, Array]:
    """Tokens' shares of each class, after half a sighting that favours neither.

    >>> ham, spam = toward_neutral(np.zeros(3), np.array([0, 0.01, 0.05]), np.array([0, 1, 5]))
    >>> (spam / ham).round().tolist()
    [1.0, 5.0, 21.0]
    """
    floor = (ham + spam + 1e-12) / 4 / (seen + 1e-6)
    return ham + floor, spam + floor
