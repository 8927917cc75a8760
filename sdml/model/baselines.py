"""The plain classifiers that `evaluate` shows beside sdml. Each gives log-likelihood ratios."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sdml.model.bayes import gaussian_log_density, m_estimate
from sdml.model.measures import EDGES, bin_of
from sdml.text.words import Array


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


def numeric_baselines(train: dict[str, Array], spam: Array, test: dict[str, Array]) -> dict[str, Array]:
    """The numeric evidence alone, through each kind of likelihood. A missing value is no evidence."""
    binned, gaussian = np.zeros((2, len(next(iter(test.values())))))
    for name, values in test.items():
        samples = [train[name][~np.isnan(train[name]) & chosen] for chosen in (~spam, spam)]
        if min(map(len, samples)) < 2:
            continue
        known, bins = ~np.isnan(values), len(EDGES[name]) + 1
        for sign, sample in zip((-1, 1), samples, strict=True):
            shares = m_estimate(
                np.bincount(bin_of(name, sample), minlength=bins), len(sample), bins, 1 / bins
            )
            binned[known] += sign * np.log(shares[bin_of(name, values[known])])
            gaussian[known] += sign * gaussian_log_density(values[known], sample)
    return {"numbers alone, binned": binned, "numbers alone, Gaussian": gaussian}
