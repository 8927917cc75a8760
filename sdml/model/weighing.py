"""From a batch of posts to each one's log-likelihood ratio, and to the clues that add up to it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sdml.errors import SdmlError
from sdml.model.artifact import Weights
from sdml.model.batch import Batch
from sdml.model.combine import HYPOTHESES, OUTRIGHT, combine
from sdml.model.features.feature import Evidence, Owned
from sdml.model.features.registry import FEATURES
from sdml.model.score import Clue
from sdml.text.words import Array

BIAS = "bias"
_OUTRIGHT = np.array([each.start * (each.group == OUTRIGHT) for each in FEATURES])
_ABUSE = [index for index, each in enumerate(FEATURES) if each.group == "abuse"]


class Measured(NamedTuple):
    values: Array  # posts by features
    possible: Array  # posts by hypotheses


class Weighed(NamedTuple):
    ratios: Array
    weights: Array  # posts by features: each hypothesis's weights, by its share in the post's ratio


def measure(batch: Batch) -> tuple[list[Evidence], Measured]:
    evidence = [each.compute(batch) for each in FEATURES]
    values = np.array([each.values for each in evidence], float).T
    possible = [values[:, _ABUSE].any(1) if part == "abuse" else batch.has(part) for part in HYPOTHESES]
    return evidence, Measured(values, np.column_stack(possible))


def weigh(measured: Measured, hypotheses: Mapping[str, Weights]) -> Weighed:
    names = [*(each.name for each in FEATURES), BIAS]
    if unknown := {name for each in hypotheses.values() for name in each}.difference(names):
        raise SdmlError(
            f"The model weighs '{min(unknown)}', which this release does not know. Run 'sdml prepare'."
        )
    table = np.array([[hypotheses.get(each, {}).get(name, 0.0) for each in HYPOTHESES] for name in names])
    possible = measured.possible & [each in hypotheses for each in HYPOTHESES]
    ratios, shares = combine(measured.values, possible, table[:-1], table[-1])
    return Weighed(ratios + measured.values @ _OUTRIGHT, shares @ table[:-1].T + _OUTRIGHT)


def ratios_of(batch: Batch) -> Array:
    return weigh(measure(batch)[1], batch.fit.hypotheses).ratios


def explained(batch: Batch) -> tuple[Array, list[list[Clue]]]:
    """A word that several features weigh is one clue. The hypotheses' biases are the baseline."""
    evidence, measured = measure(batch)
    ratios, weights = weigh(measured, batch.fit.hypotheses)
    weighed = measured.values * weights
    sums: list[dict[tuple[str, str], float]] = [
        defaultdict(float, {("baseline", ""): rest}) for rest in (ratios - weighed.sum(1)).tolist()
    ]
    unnamed: dict[Callable[[Array], Owned], Array] = {}
    for index in np.flatnonzero(weighed.any(0)).tolist():
        for naming, parts in FEATURES[index].clues(evidence[index], weights[:, index]):
            unnamed[naming] = unnamed.get(naming, 0) + parts
    for naming, parts in unnamed.items():
        for post, name, weight in naming(parts):
            sums[post][name] += weight
    return ratios, [_clues(each) for each in sums]


def _clues(sums: dict[tuple[str, str], float]) -> list[Clue]:
    """A baseline above zero only offsets the usual words of any text, so the words for spam share it."""
    words = [name for name, weight in sums.items() if weight > 0 and name[0] in ("word", "phrase")]
    if words and sums["baseline", ""] > 0:
        factor = 1 + sums.pop(("baseline", "")) / sum(sums[name] for name in words)
        sums.update({name: sums[name] * factor for name in words})
    return [Clue(kind, text, weight) for (kind, text), weight in sums.items() if abs(weight) > 1e-9]
