"""Measures of a classifier, from true labels and scores."""

import numpy as np
from msgspec import Struct
from scipy import stats
from sklearn.metrics import roc_auc_score

from sdml.model.bayes import posterior
from sdml.text.words import Array

RELIABILITY_EDGES = (0, 0.01, 0.05, 0.15, 0.5, 0.8, 0.95, 0.99, 1)


class Share(Struct, frozen=True):
    """A measured share, with its 95% Wilson interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        digits = 2 if self.high < 0.1 else 1
        return f"{self.value:.{digits}%} ({self.low:.{digits}%} to {self.high:.{digits}%})"


def share(hits: int, total: int) -> Share:
    """
    >>> str(share(75, 100))
    '75.0% (65.7% to 82.5%)'
    """
    interval = stats.binomtest(int(hits), int(total)).proportion_ci(method="wilson")
    return Share(float(hits / total), float(interval.low), float(interval.high))


def recall_at(spam: Array, scores: Array, false_alarms: float) -> float:
    """The share of spam above the lowest threshold that at most a given share of ham passes."""
    ham = np.sort(scores[~spam])
    return float(np.mean(scores[spam] > ham[-1 - int(false_alarms * len(ham))]))


def area_under_roc(spam: Array, scores: Array) -> float:
    return float(roc_auc_score(spam, scores))


def precision_at(recall: float, false_alarms: float, prior: float) -> float:
    """The share of flags that are right when `prior` of all posts are spam.

    >>> round(precision_at(0.8, 0.001, 0.01), 2)
    0.89
    """
    return recall * prior / (recall * prior + false_alarms * (1 - prior)) if recall else 0.0


class Band(Struct, frozen=True):
    low: float
    high: float
    spam: int
    ham: int
    predicted: float
    observed: float


def reliability(spam: Array, log_odds: Array, prior: float) -> list[Band]:
    """Predicted against observed shares of spam, with the classes weighted to the prior."""
    weight = np.where(spam, prior / spam.sum(), (1 - prior) / (~spam).sum())
    p_spam = posterior(log_odds)
    band = np.searchsorted(RELIABILITY_EDGES[1:-1], p_spam, "right")
    bands = []
    for each in np.unique(band).tolist():
        inside = band == each
        predicted, observed = (
            float(np.average(values[inside], weights=weight[inside])) for values in (p_spam, spam)
        )
        sizes = int((spam & inside).sum()), int((~spam & inside).sum())
        bands.append(Band(RELIABILITY_EDGES[each], RELIABILITY_EDGES[each + 1], *sizes, predicted, observed))
    return bands
