"""How features add up to a likelihood ratio. Training and scoring both use this.

Spam can be in a title or in a body, or it can be one passage or one contact's pitch amid honest text. Each of
these *hypotheses* weighs the features that bear on it, and the post's likelihood ratio is the sum of theirs.
So the hypothesis that fits best prevails, and an innocent part of a post does little to excuse the rest.
"""

import numpy as np

from sdml.text.words import Array

# Each hypothesis is possible in a post that has its part. It weighs that part's group of features, and these.
# Two that weigh the same features in the same posts could swap roles, and the fit would not settle. So
# "whole" is possible only in a model that reads whole texts.
HYPOTHESES = {
    "title": ("contact",),
    "body": ("title", "passage", "pitch", "contact", "context"),
    "whole": ("title", "body", "passage", "pitch", "contact"),
    "passage": ("contact", "context"),
    "pitch": ("passage", "contact", "context"),
    "abuse": (),
}
# Corpora hold too few insults and too little gibberish to fit their weights.
UNFITTED = "abuse"
# The features of this group are added to the result as they are, whichever hypothesis prevails.
OUTRIGHT = "outright"
GROUPS = {*HYPOTHESES, *(*each for each in HYPOTHESES.values()), OUTRIGHT}


def combine(values: Array, possible: Array, weights: Array, biases: Array) -> tuple[Array, Array]:
    """Each post's log-likelihood ratio, and each hypothesis's share in it.

    `values` is posts by features, `weights` is features by hypotheses, and `possible` is posts by hypotheses.
    A post for which no hypothesis is possible has a ratio of 1.

    >>> ratios, shares = combine(np.log([[3.0, 1.0]]), np.array([[True, True]]), np.eye(2), np.zeros(2))
    >>> np.exp(ratios).round(6).tolist(), shares.round(6).tolist()
    ([4.0], [[0.75, 0.25]])
    """
    each = np.where(possible, values @ weights + biases, -np.inf)
    ratios = np.where(possible.any(1), np.logaddexp.reduce(each, axis=1), 0)
    return ratios, np.exp(each - ratios[:, None])
