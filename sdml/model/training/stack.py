"""Weighing the features against each other: a logistic regression through `combine`."""

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from sdml.model.artifact import Weights
from sdml.model.bayes import logit, posterior
from sdml.model.combine import HYPOTHESES, UNFITTED, combine
from sdml.model.features.registry import FEATURES
from sdml.model.weighing import BIAS, Measured
from sdml.text.words import Array

# A fit weighs spam as this share of all posts, which puts its effort near the threshold for a flag. A corpus
# with little ham cannot spare that much of its spam, and so may go up to the second.
SPAM_SHARE, MOST_SPAM_SHARE = 0.05, 0.3
ENOUGH_HAM = 30_000
FIRST_BIAS = -1.5  # at 0, small corpora had up to 8% more errors, and at -3 they flagged less of their spam
# A part that fewer of the ham have is not scored: everything usual in it would look like spam.
FEWEST_HAM = 10


class Lessons(NamedTuple):
    """Rows, measured with tables that had not seen them."""

    measured: Measured
    spam: Array
    weight: Array
    shape: Array  # rows of one shape are balanced against each other

    @property
    def spam_share(self) -> float:
        ham = self.weight[~self.spam].sum()
        return float(np.clip(SPAM_SHARE * ENOUGH_HAM / max(ham, 1), SPAM_SHARE, MOST_SPAM_SHARE))


def fit_stack(lessons: Lessons, firmness: float, without: Collection[str] = ()) -> dict[str, Weights]:
    """Weights whose sum is a log-likelihood ratio: the classes' sizes in the data leave no trace.

    A weight keeps the sign that it starts with, so that no clue points against its own evidence.
    `firmness` is how firmly the weights of sums of tokens stay where they start.
    """
    (values, possible), weight = lessons.measured, balanced(lessons)
    fitted = np.array([each != UNFITTED for each in HYPOTHESES])
    taught = fitted & (possible[~lessons.spam & (weight > 0)].sum(0) >= FEWEST_HAM)
    untaught = set(compress(HYPOTHESES, fitted & ~taught))
    groups = [{part, *others} - untaught for part, others in HYPOTHESES.items()]
    used = np.array(
        [[each.group in some and each.name not in without for some in groups] for each in FEATURES]
    )
    table = np.vstack([_starts(lessons, weight)[:, None] * used, np.zeros(len(HYPOTHESES))])
    table[-1, taught] = FIRST_BIAS
    rows = (weight > 0) & (possible & taught).any(1)
    if rows.any():
        free = np.vstack([used & taught, taught])
        with_bias = np.column_stack([values[rows], np.ones(rows.sum())])
        table[free] = _regress(
            with_bias,
            possible[rows] & taught,
            lessons.spam[rows],
            weight[rows],
            table,
            free,
            logit(lessons.spam_share),
            firmness,
        )
    names = [*(each.name for each in FEATURES), BIAS]
    return {
        hypothesis: {
            name: each for name, each in zip(names, column.tolist(), strict=True) if abs(each) > 1e-9
        }
        for hypothesis, column, kept in zip(HYPOTHESES, table.T, taught | ~fitted, strict=True)
        if kept
    }


def _starts(lessons: Lessons, weight: Array) -> Array:
    """Where the weights start. A contact's is no further from zero than its own log ratio in the corpus.

    The regression hardly moves a weight while the words tell its rows apart anyway. So a phone number would
    keep its high weight even where honest posts give one as often as spam does. On mail, this makes 15% fewer
    errors.
    """
    starts, spam = np.array([each.start for each in FEATURES], float), lessons.spam
    present = lessons.measured.values != 0
    in_spam, in_ham = ((weight * chosen) @ present for chosen in (spam, ~spam))
    by_chance = in_ham * lessons.spam_share / (1 - lessons.spam_share)
    # The smoothing leaves a feature that the corpus lacks at its start.
    ratios = np.log((in_spam + np.exp(starts / 2)) / (by_chance + np.exp(-starts / 2)))
    held = np.array([each.group in ("contact", "context") for each in FEATURES])
    return np.where(held, starts * (ratios / starts).clip(1e-6, 1), starts)


def balanced(lessons: Lessons) -> Array:
    """The rows' weights, with spam at its share of each shape. A shape that lacks a class teaches nothing."""
    weight, shares = lessons.weight.astype(float), np.array([1 - lessons.spam_share, lessons.spam_share])
    for shape in np.unique(lessons.shape):
        among = lessons.shape == shape
        label = lessons.spam[among].astype(int)
        sizes = np.bincount(label, weight[among], 2)
        weight[among] *= (shares * (sizes / shares).min())[label] / sizes[label]
    return weight


def _regress(
    values: Array,
    possible: Array,
    spam: Array,
    weight: Array,
    table: Array,
    free: Array,
    offset: float,
    of_sums: float,
) -> Array:
    """The free cells of the table, by Gauss-Newton steps that keep each one's sign."""
    (feature, hypothesis), start = free.nonzero(), table[free]
    # A yes or no is held firmly in any model, since some are too rare in every corpus to be fitted.
    spread = (weight @ values**2) / np.maximum(weight @ (values != 0), 1e-9)
    firmness = (of_sums * spread).clip(1)[feature]
    sign, bound = np.where(spam, 1, -1), feature < len(table) - 1
    bounds = np.where(bound & (start > 0), 0, -np.inf), np.where(bound & (start < 0), 0, np.inf)

    def judged(cells: Array) -> tuple[float, Array, Array]:
        weights = np.zeros(table.shape)
        weights[free] = cells
        ratios, shares = combine(values[:, :-1], possible, weights[:-1], weights[-1])
        margin = sign * (ratios + offset)
        return (
            weight @ np.logaddexp(0, -margin) + firmness @ (cells - start) ** 2 / 2,
            posterior(-margin),
            shares,
        )

    cells, (loss, wrong, shares) = start, judged(start)
    for _ in range(100):
        slope = firmness * (cells - start) - (values.T @ (shares * (weight * sign * wrong)[:, None]))[free]
        bend = weight * wrong * (1 - wrong)
        near = bend > 1e-3  # the other rows are too plainly right to bend the loss
        design = values[near][:, feature] * (shares[near] * np.sqrt(bend[near, None]))[:, hypothesis]
        root = linalg.cholesky(design.T @ design + np.diag(firmness))
        goal = root @ cells - linalg.solve_triangular(root, slope, trans="T")
        step = optimize.lsq_linear(root, goal, bounds, method="bvls").x - cells
        while (tried := judged(cells + step))[0] > loss and abs(step).max() > 1e-9:
            step /= 2
        cells, gain, (loss, wrong, shares) = cells + step, loss - tried[0], tried
        if gain < 1e-5 * loss:
            break
    return cells
