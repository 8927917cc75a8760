"""Learning a user's corpus on top of the starter model, without forgetting what the starter knows.

The starter's weights stay as they are. Words and pairs get a second correction, fitted only to what the
starter gets wrong in the corpus. A correction may speak against spam only for a token that the starter's spam
does not use, so no kind of spam that the corpus lacks is excused by it.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from sdml.model.artifact import Fit, Starter
from sdml.model.bayes import logit, posterior
from sdml.model.counts.counts import Counts
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.features.tokens import ADAPTED
from sdml.model.training.held_out import sample_batches, without
from sdml.model.training.sample import FOLDS, Sample
from sdml.model.training.stack import SPAM_SHARE
from sdml.model.training.token_weights import Presence, Spread, as_tables, join, presence
from sdml.model.views.view import View
from sdml.model.weighing import ratios_of
from sdml.text.reading import BODY
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array

# How firmly a correction stays at zero.
FIRMNESS = 5.0
# A correction may speak for spam if the token's log-likelihood ratio is above this, and against it if fewer
# than so many of the starter's spam posts have the token.
LEAST_RATIO, STARTER_SPAM_POSTS = 1.5, 2


class _Seen(NamedTuple):
    ratios: Array  # by the starter's weights
    tokens: dict[str, dict[str, Presence]]  # by view and family


def adapt(counts: Counts, starter: Starter, sample: Sample, spread: Spread = map) -> tuple[Fit, Array]:
    """The adapted fit, and each post's out-of-fold log-likelihood ratio."""
    folds = sample.folds()
    seen = [
        part for parts in spread(partial(_see_fold, counts, starter.fit, sample), folds) for part in parts
    ]
    order, fold = np.concatenate(folds), np.repeat(np.arange(FOLDS), [len(each) for each in folds])
    ratios, matrices = np.concatenate([part.ratios for part in seen]), []
    columns: dict[str, Array] = {}
    for view in ADAPTED:
        keys, matrix = join(f"own {view}", [part.tokens[view] for part in seen])
        columns |= keys
        matrices.append(matrix)
    signs = np.concatenate(
        [_signs(name.split()[-1], keys, counts, starter) for name, keys in columns.items()]
    )
    matrix = sparse.hstack(matrices, format="csr") @ sparse.diags_array(signs)
    fitted = list(spread(partial(_fit_without, matrix, ratios, sample.spam[order], fold), range(FOLDS)))
    for held, sizes in enumerate(fitted):
        ratios[fold == held] += matrix[fold == held] @ sizes
    tokens = starter.fit.tokens | as_tables(columns, signs * np.mean(fitted, axis=0))
    return replace(starter.fit, tokens=tokens), ratios[np.argsort(order)]


def _signs(family: str, keys: Array, counts: Counts, starter: Starter) -> Array:
    """Which way each token's correction may go, if any."""
    ham, spam = Likelihoods(counts).of_tokens(family, BODY, counts[family].get(keys))
    unused = starter.vocabulary.counts[family].get(keys)[:, 1::2].sum(1) < STARTER_SPAM_POSTS
    return np.select([np.log(spam / ham) > LEAST_RATIO, unused & (ham > spam)], [1, -1]).astype(np.float32)


def _see_fold(counts: Counts, fit: Fit, sample: Sample, fold: Array) -> list[_Seen]:
    part = sample.take(fold)
    return [
        _Seen(ratios_of(batch), {name: _by_post(getattr(batch, name).view) for name in ADAPTED})
        for batch in sample_batches(without(counts, part), fit, part)
    ]


def _by_post(view: View) -> dict[str, Presence]:
    return {
        family: presence(found._replace(text=view.owners[found.text]), view.by_post(view.scales[family]))
        for family, found in view.found.items()
        if family in WORD_FAMILIES
    }


def _fit_without(matrix: sparse.csr_array, ratios: Array, spam: Array, fold: Array, held: int) -> Array:
    """The size of each correction. Ham outweighs spam, as it does live."""
    odds, most = ratios + logit(SPAM_SHARE), (1 - SPAM_SHARE) / SPAM_SHARE
    weight = np.where(spam, 1, np.clip(most * spam.sum() / max((~spam).sum(), 1), 1, most))
    wrong = abs(posterior(odds) - spam) * weight
    used = (fold != held) & (wrong > 1e-3)  # most posts are too plainly right to move anything
    matrix, odds, spam, weight = matrix[used], odds[used], spam[used], weight[used]
    columns = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= 2)
    sizes, matrix = np.zeros(matrix.shape[1], np.float32), matrix[:, columns]

    def loss(added: Array) -> tuple[float, Array]:
        moved = odds + matrix @ added
        slope = matrix.T @ (weight * (posterior(moved) - spam)) + FIRMNESS * added
        return weight @ (np.logaddexp(0, moved) - spam * moved) + FIRMNESS * added @ added / 2, slope

    if len(columns):
        sizes[columns] = optimize.minimize(
            loss,
            np.zeros(len(columns)),
            jac=True,
            bounds=optimize.Bounds(0),
            method="L-BFGS-B",
            options={"maxiter": 30, "maxcor": 5},
        ).x
    return sizes
