"""What `evaluate` finds out about a model, from its scores on held-out posts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from sklearn.metrics import roc_curve

from sdml.model.bayes import log_odds
from sdml.model.evaluation.metrics import (
    Band,
    Share,
    area_under_roc,
    precision_at,
    recall_at,
    reliability,
    share,
)
from sdml.model.score import Clue
from sdml.model.scorer import Scorer
from sdml.model.views.view import one_line
from sdml.post import Post
from sdml.text.reading import read
from sdml.text.words import Array

FALSE_ALARM_RATES = (0.001, 0.01)
WORST = 5
CURVE_POINTS = np.geomspace(1e-4, 1, 100)


class Performance(Struct):
    name: str
    accuracy: Share
    recall: Share
    false_alarms: Share
    precision_at_prior: Share
    recall_at: dict[str, Share]  # by rate of false alarms
    area_under_roc: float


class SiteResult(Struct):
    site: str
    spam: int = 0
    missed: int = 0
    ham: int = 0
    false_alarms: int = 0


class Mistake(Struct):
    label: str
    p_spam: float
    link: str | None
    text: str
    clues: list[Clue]


class Evaluation(Struct):
    prior_spam: float
    trained_on: int
    spam: int
    ham: int
    unsure_ham: Share
    results: list[Performance]
    calibration: list[Band]
    worst_sites: list[SiteResult]
    worst_mistakes: list[Mistake]


class RocCurve(NamedTuple):
    name: str
    false_alarms: Array
    recall: Array


def evaluate(
    scorer: Scorer, test: Sequence[Post], baselines: dict[str, Array], training_spam: Array
) -> tuple[Evaluation, list[RocCurve]]:
    spam = np.array([post.label == "spam" for post in test])
    scores = scorer.score(test)
    ours = np.array([score.log_odds for score in scores])
    odds = {
        "sdml": ours,
        "majority class": np.full(len(test), 1.0 if training_spam.mean() > 0.5 else -1.0),
        **{name: log_odds(scorer.prior, ratios) for name, ratios in baselines.items()},
    }
    unsure = np.array([score.verdict == "unsure" for score in scores])
    evaluation = Evaluation(
        prior_spam=scorer.prior,
        trained_on=len(training_spam),
        spam=int(spam.sum()),
        ham=int((~spam).sum()),
        unsure_ham=_share_of(unsure[~spam]),
        results=[_result(name, spam, each, scorer.prior) for name, each in odds.items()],
        calibration=reliability(spam, ours, scorer.prior),
        worst_sites=_worst_sites(test, ours > 0),
        worst_mistakes=_worst_mistakes(scorer, test, spam, ours),
    )
    curves = [
        RocCurve(name, CURVE_POINTS, np.interp(CURVE_POINTS, *roc_curve(spam, each)[:2]))
        for name, each in odds.items()
    ]
    return evaluation, curves


def _share_of(hits: Array) -> Share:
    return share(hits.sum(), len(hits))


def _result(name: str, spam: Array, odds: Array, prior: float) -> Performance:
    recall, alarms = _share_of(odds[spam] > 0), _share_of(odds[~spam] > 0)
    ends = (recall.value, alarms.value), (recall.low, alarms.high), (recall.high, alarms.low)
    return Performance(
        name=name,
        accuracy=_share_of((odds > 0) == spam),
        recall=recall,
        false_alarms=alarms,
        precision_at_prior=Share(*(precision_at(*end, prior) for end in ends)),
        recall_at={
            f"{rate:.1%}": share(round(recall_at(spam, odds, rate) * spam.sum()), spam.sum())
            for rate in FALSE_ALARM_RATES
        },
        area_under_roc=area_under_roc(spam, odds),
    )


def _worst_sites(test: Sequence[Post], flagged: Array) -> list[SiteResult]:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for post, flag in zip(test, flagged.tolist(), strict=True):
        if post.site:
            first = 0 if post.label == "spam" else 2
            counts[post.site][first] += 1
            counts[post.site][first + 1] += flag != (post.label == "spam")
    sites = [SiteResult(site, *numbers) for site, numbers in counts.items() if numbers[1] + numbers[3]]
    # By the low end of the interval, so that a site with one post and one error does not come first.
    return sorted(sites, key=lambda site: -share(site.missed + site.false_alarms, site.spam + site.ham).low)[
        :WORST
    ]


def _worst_mistakes(scorer: Scorer, test: Sequence[Post], spam: Array, odds: Array) -> list[Mistake]:
    order = np.argsort(odds)
    posts = [
        test[index]
        for wrong in (order[(~spam & (odds > 0))[order]][::-1], order[(spam & (odds <= 0))[order]])
        for index in wrong[:WORST]
    ]
    return [
        Mistake(
            str(post.label),
            score.p_spam,
            post.link,
            (post.own_title or one_line(read(post).body.text))[:100],
            list(score.clues if post.label == "ham" else reversed(score.clues))[:WORST],
        )
        for post, score in zip(posts, scorer.score(posts, explain=True), strict=True)
    ]
