"""Numeric evidence about a body and its author, and the bins that it is counted in."""

from collections.abc import Sequence
from string import punctuation

import numpy as np

from sdml.model.tables import Distinct
from sdml.text.reading import Field
from sdml.text.words import Array, Words

# Each measure's bin edges. A value falls in the bin after the last edge that it reaches.
EDGES: dict[str, tuple[float, ...]] = {
    "length": (8, 20, 50, 120, 300, 800),  # words
    "link density": (0.01, 0.5, 1.5, 4, 10),  # links in 100 words
    "repetition": (0.1, 0.25, 0.4, 0.55, 0.75),  # the share of words that are repeats
    "link placement": (0.1, 0.6, 0.9, 0.99),  # how far into the text the last link ends
    "link label": (1, 12, 40),  # the shortest label, without the punctuation around it
    "reputation": (2, 11, 50, 102, 1000),
}
BODY_MEASURES = tuple(EDGES)[:-1]
# What reputations look like until the corpus says otherwise. 97.5% of 18,000 confirmed spam posts came
# from reputation 1; the other shares are estimates.
REPUTATION_SHARES = np.array(
    [[0.30, 0.12, 0.12, 0.10, 0.22, 0.14], [0.975, 0.013, 0.006, 0.004, 0.0017, 0.0003]]
).T


def measure_bodies(bodies: Sequence[Field], words: Words, found: Distinct) -> Array:
    """One row a body and one column for each of BODY_MEASURES, with NaN where a measure does not apply."""
    links = np.array([_link_measures(body) for body in bodies], float).reshape(-1, 3)
    length, different = np.diff(words.firsts), np.bincount(found.text, minlength=words.count)
    some = np.maximum(length, 1)
    return np.column_stack([length, 100 * links[:, 0] / some, 1 - different / some, links[:, 1:]])


def bin_of(name: str, values: Array) -> Array:
    return np.searchsorted(EDGES[name], values, "right")


def _link_measures(body: Field) -> tuple[float, float, float]:
    anchors = [link for link in body.links if link.label is not None]
    if not anchors:
        return 0, np.nan, np.nan
    last = anchors[-1].target
    letters = min(len((link.label or "").strip(punctuation + " ")) for link in anchors)
    return len(anchors), (body.text.rfind(last) + len(last)) / max(body.prose_length, 1), letters
