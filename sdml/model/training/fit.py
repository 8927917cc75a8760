"""Fitting a model in two stages: a correction for each token, and then a weight for each feature.

Each fold is measured with counts and corrections from the other folds alone, so that the second stage sees
posts as new as they will be live.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from sdml.model.artifact import Fit
from sdml.model.batch import Batch
from sdml.model.counts.counts import Counts, negated
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.tables import distinct
from sdml.model.training.augment import Augmenter, Row
from sdml.model.training.sample import FOLDS, POSTS_AT_ONCE, Sample
from sdml.model.training.stack import FEWEST_HAM, Lessons, fit_stack
from sdml.model.training.token_weights import Spread, Texts, fit_tokens, presence
from sdml.model.views.windows import WINDOW_WORDS, is_long
from sdml.model.weighing import Measured, measure, weigh
from sdml.text.words import Array

STEPS = 5
# Only the start of a long body is fitted on, so that no post outweighs many.
MOST_WINDOWS = 12
# The share of long ordinary bodies whose passage is not read, for speed. At 0.7, the loss is 0.2% lower.
UNREAD_SHARE = 0.85
# These views also learn how ham cites its familiar links, which catches a point more of the human-like spam.
CITED = "pitch", "anchor"

Advance = Callable[[int], None]


class Recipe(NamedTuple):
    padded_share: float  # what spam amid honest text weighs beside the real spam
    views: tuple[str, ...]  # those whose tokens get corrections, besides the body
    firmness: float  # see `fit_stack`


# At a firmness of 0.3, posts unlike the corpus had twice the errors.
FOR_ANY_CORPUS = Recipe(
    padded_share=0.02, views=("title", "whole", "passage", "pitch", "anchor", "advert"), firmness=1
)


class _Fold(NamedTuple):
    rows: list[Row]
    likelihoods: Likelihoods  # without the fold

    def batches(self, fit: Fit, origins: Sequence[str] = ()) -> Iterator[tuple[Batch, Array, Array]]:
        """Each with its rows' labels, and their weights in the fit of the tokens.

        Ham that is weighed up, to make up for its rarity, would otherwise excuse its every word in spam.
        """
        rows = [row for row in self.rows if not origins or row.origin in origins]
        for start in range(0, max(len(rows), 1), POSTS_AT_ONCE):
            some = rows[start : start + POSTS_AT_ONCE]
            previews = np.array([row.origin == "preview" for row in some], bool)
            batch = Batch([row.reading for row in some], self.likelihoods, fit, previews=previews)
            yield (
                batch,
                np.array([row.spam for row in some], bool),
                np.array([row.weight if row.spam else min(row.weight, 1) for row in some]),
            )


class FirstStage(NamedTuple):
    fit: Fit  # with no hypotheses yet
    rows: list[Row]
    lessons: Lessons


def fit(
    counts: Counts,
    sample: Sample,
    spread: Spread = map,
    advance: Advance = lambda steps: None,
    recipe: Recipe = FOR_ANY_CORPUS,
) -> tuple[Fit, Array]:
    """Fit on a sample of the counted posts. Also returns each one's out-of-fold log-likelihood ratio."""
    first = first_stage(counts, sample, spread, advance, recipe)
    hypotheses = fit_stack(first.lessons, recipe.firmness)
    advance(1)
    posts, ratios = np.array([row.post for row in first.rows]), np.zeros(len(sample.spam))
    ratios[posts[posts >= 0]] = weigh(first.lessons.measured, hypotheses).ratios[posts >= 0]
    return replace(first.fit, hypotheses=hypotheses), ratios


def first_stage(
    counts: Counts,
    sample: Sample,
    spread: Spread = map,
    advance: Advance = lambda steps: None,
    recipe: Recipe = FOR_ANY_CORPUS,
) -> FirstStage:
    folds = [
        _Fold(rows, Likelihoods(counts, less))
        for rows, less in spread(partial(_prepare_fold, sample, recipe), sample.folds())
    ]
    advance(1)
    chunks = [part for parts in spread(partial(_chunks, folds), range(FOLDS)) for part in parts]
    tables = fit_tokens("body", chunks, spread)
    least = _least_window(folds, Fit(tables[0]))
    blank = Fit({}, least_window=least, whole=_taught_parts(sample) if "whole" in recipe.views else ())
    advance(1)
    fits = [replace(blank, tokens=each) for each in tables]
    found = list(spread(partial(_texts, recipe, folds, fits), range(FOLDS)))
    for view in list(found[0]):
        more = fit_tokens(view, [part for each in found for part in each.pop(view)], spread)
        tables = [own | added for own, added in zip(tables, more, strict=True)]
    advance(1)
    fits = [replace(blank, tokens=each) for each in tables]
    parts = [part for parts in spread(partial(_measure, folds, fits), range(FOLDS)) for part in parts]
    advance(1)
    rows = [row for fold in folds for row in fold.rows]
    columns = (np.array([getattr(row, name) for row in rows]) for name in ("spam", "weight", "shape"))
    return FirstStage(fits[-1], rows, Lessons(Measured(*map(np.vstack, zip(*parts, strict=True))), *columns))


def _taught_parts(sample: Sample) -> tuple[str, ...]:
    ham = list(compress(sample.readings, ~sample.spam))
    sizes = {part: sum(bool(getattr(each, part).text) for each in ham) for part in ("title", "body")}
    return tuple(part for part, size in sizes.items() if size >= FEWEST_HAM)


def _prepare_fold(sample: Sample, recipe: Recipe, members: Array) -> tuple[list[Row], Counts]:
    real = [
        Row(sample.readings[post], bool(sample.spam[post]), float(sample.weights[post]), post=post)
        for post in members.tolist()
    ]
    return Augmenter(real, recipe.padded_share).rows(), negated(sample.take(members).counts())


def _chunks(folds: Sequence[_Fold], number: int) -> list[Texts]:
    """Bodies cut into windows, so that the corrections of words hold for any part of one."""
    parts = []
    for batch, spam, weight in folds[number].batches(Fit({}), ("real", "run")):
        view = batch.body.view
        words = view.words
        chunks = np.minimum(-(-np.diff(words.firsts) // WINDOW_WORDS), MOST_WINDOWS)
        within = (np.arange(len(words.keys)) - words.firsts[words.text]) // WINDOW_WORDS
        kept, owners = within < MOST_WINDOWS, np.repeat(view.owners, chunks)
        chunk = ((np.cumsum(chunks) - chunks)[words.text] + within)[kept]
        tokens = {
            family: presence(distinct(each.keys[kept], chunk), np.ones(len(owners)))
            for family, each in view.tokens.items()
        }
        parts.append(Texts(tokens, spam[owners], weight[owners] / np.sqrt(np.repeat(chunks, chunks)), number))
    return parts


def _least_window(folds: Sequence[_Fold], without_first: Fit) -> float:
    sums = np.concatenate(
        [
            batch.windows.sums[~spam[batch.body.view.owners] & is_long(batch.body.view.words)]
            for batch, spam, _ in folds[0].batches(without_first, ("real",))
        ]
    )
    return float(np.quantile(sums, UNREAD_SHARE)) if len(sums) else -np.inf


def _texts(
    recipe: Recipe, folds: Sequence[_Fold], fits: Sequence[Fit], number: int
) -> dict[str, list[Texts]]:
    parts: dict[str, list[Texts]] = {}
    for batch, spam, weight in folds[number].batches(fits[number], ("real", "run", "moved")):
        citing = batch.citing(~spam)
        for wording in (getattr(citing if name in CITED else batch, name) for name in recipe.views):
            view, owners = wording.view, wording.view.owners
            tokens = {family: presence(found, view.scales[family]) for family, found in view.found.items()}
            shared = weight[owners] / np.bincount(owners)[owners]
            parts.setdefault(wording.name, []).append(Texts(tokens, spam[owners], shared, number))
    return parts


def _measure(folds: Sequence[_Fold], fits: Sequence[Fit], number: int) -> list[Measured]:
    return [measure(batch)[1] for batch, _, _ in folds[number].batches(fits[number])]
