"""The plain classifiers that `evaluate` shows beside sdml. Each gives log-likelihood ratios."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sdml.model.bayes import gaussian_log_density, m_estimate
from sdml.model.counts.counts import REPUTATION_EDGES
from sdml.text.reading import Reading
from sdml.text.words import Array

# Each measure's bin edges. A value falls in the bin after the last edge that it reaches.
EDGES = {
    "words": (8, 20, 50, 120, 300, 800),
    "links in 100 words": (0.01, 0.5, 1.5, 4, 10),
    "share of words repeated": (0.1, 0.25, 0.4, 0.55, 0.75),
    "how far in the last link ends": (0.1, 0.6, 0.9, 0.99),
    "reputation": REPUTATION_EDGES,
}


def multinomial_likelihoods(matrix: Any, spam: Array, smoothing: float = 1) -> tuple[Array, Array]:
    """P(token|ham) and P(token|spam) from a matrix of posts by tokens, with repeats counted."""
    tokens = matrix.shape[1]
    ham, of_spam = (matrix.T @ chosen.astype(float) for chosen in (~spam, spam))
    return (
        m_estimate(ham, ham.sum(), smoothing * tokens, 1 / tokens),
        m_estimate(of_spam, of_spam.sum(), smoothing * tokens, 1 / tokens),
    )


def multinomial(train: Any, spam: Array, test: Any, smoothing: float = 1) -> Array:
    in_ham, in_spam = multinomial_likelihoods(train, spam, smoothing)
    ratios: Array = test @ np.log(in_spam / in_ham)
    return ratios


def text_baselines(train: Sequence[str], spam: Array, test: Sequence[str]) -> dict[str, Array]:
    vectorizers = {
        "word Naive Bayes": CountVectorizer(token_pattern=r"\w+|^"),
        "TF-IDF multinomial Naive Bayes": TfidfVectorizer(token_pattern=r"\w+|^", min_df=2),
    }
    return {
        name: multinomial(each.fit_transform(train), spam, each.transform(test))
        for name, each in vectorizers.items()
    }


def numeric_baselines(earlier: Sequence[Reading], spam: Array, later: Sequence[Reading]) -> dict[str, Array]:
    """The numeric evidence alone, through each kind of likelihood. A missing value is no evidence."""
    train, test = (
        dict(zip(EDGES, np.array([*map(_measures, some)], float).T, strict=True)) for some in (earlier, later)
    )
    binned, gaussian = np.zeros((2, len(later)))
    for name, values in test.items():
        samples = [train[name][~np.isnan(train[name]) & chosen] for chosen in (~spam, spam)]
        if min(map(len, samples)) < 2:
            continue
        known, bins = ~np.isnan(values), len(EDGES[name]) + 1
        for sign, sample in zip((-1, 1), samples, strict=True):
            shares = m_estimate(
                np.bincount(np.digitize(sample, EDGES[name]), minlength=bins), len(sample), bins, 1 / bins
            )
            binned[known] += sign * np.log(shares[np.digitize(values[known], EDGES[name])])
            gaussian[known] += sign * gaussian_log_density(values[known], sample)
    return {"numbers alone, binned": binned, "numbers alone, Gaussian": gaussian}


def _measures(reading: Reading) -> tuple[float | None, ...]:
    body = reading.body
    if not (words := body.text.split()):
        return None, None, None, None, reading.reputation
    placement = body.links[-1].end / max(body.prose_length, 1) if body.links else None
    return (
        len(words),
        100 * len(body.links) / len(words),
        1 - len(set(words)) / len(words),
        placement,
        reading.reputation,
    )
