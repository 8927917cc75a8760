"""What the memory's clues weigh, in log odds."""

from typing import NamedTuple

import numpy as np

from sdml.text.words import Array


class Curve(NamedTuple):
    """How strongly a resemblance to a judged post speaks for that post's label."""

    faintest: float  # the least resemblance that counts; this one is set, and the rest are fitted
    bias: float
    resemblance: float
    # Campaigns pass, and each post that is remembered is one more chance to resemble something by accident.
    age: float

    def weigh(self, resemblances: Array, ages: Array) -> Array:
        weights: Array = self.bias + curve_features(resemblances, ages) @ self[2:]
        return np.where(resemblances < self.faintest, 0, np.maximum(weights, 0))


def curve_features(resemblances: Array, ages: Array) -> Array:
    return np.column_stack([np.log(np.maximum(resemblances, 1e-3)), np.log1p(ages)])


# Fitted by scripts/fit_memory.py, as log-likelihood ratios in a replay of the training data.
# Fainter ones caught a little more, but one shared word is enough for them in a short post.
LIKE_SPAM = Curve(faintest=0.04, bias=14.46, resemblance=2.75, age=-0.56)
# A false alarm looks like spam, so sharing a phrase with one must not excuse a post.
LIKE_HAM = Curve(faintest=0.1, bias=4.92, resemblance=0.72, age=-0.25)
CONTACT = 9.1

# The rest are set, because no labelled data holds such cases.
AUTHOR = 4.0
WAVE = 2.0
# A label on a copy puts the original's words in the counts as spam, which in most cases adds less.
ORIGINAL = 6.0
# For a match that has an innocent explanation.
HINT = 1.0
# A person's word on the same text or contact leaves a post at least this far on its side.
CERTAIN = 3.0
