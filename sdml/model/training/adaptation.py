"""Learning a user's corpus on top of the starter model, without forgetting what the starter knows.

The starter's weights stay as they are. Words and pairs get a second correction, fitted only to what the
starter gets wrong in the corpus, while the starter's probes hold each kind of spam at the scores that it had.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from sdml.model.artifact import Fit, Starter
from sdml.model.bayes import logit, posterior
from sdml.model.counts.counts import Counts
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.training.held_out import sample_batches, without
from sdml.model.training.probes import ORDINARY
from sdml.model.training.sample import FOLDS, Sample
from sdml.model.training.stack import SPAM_SHARE
from sdml.model.training.token_weights import Presence, Spread, as_tables, join, presence
from sdml.model.weighing import ratios_of
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array

# How firmly a correction stays at zero.
FIRMNESS = 3.0
# What all the probes weigh beside all the corpus's posts.
PROBE_SHARE = 1.0


class _Seen(NamedTuple):
    ratios: Array  # by the starter's weights
    title: dict[str, Presence]
    body: dict[str, Presence]


def adapt(counts: Counts, starter: Starter, sample: Sample, spread: Spread = map) -> tuple[Fit, Array]:
    """The adapted fit, and each post's out-of-fold log-likelihood ratio.

    Every other probe is used. The rest are for the gate.
    """
    folds, probes = sample.folds(), starter.probes[::2]
    seen = [
        part for parts in spread(partial(_see_fold, counts, starter.fit, sample), folds) for part in parts
    ]
    seen += _see(Likelihoods(counts), starter.fit, Sample.of([probe.post for probe in probes]))
    order = np.concatenate(folds)
    spam, own = sample.spam[order], len(order)
    ratios = np.concatenate([part.ratios for part in seen])
    ratios[own:] += [probe.offset for probe in probes]
    wanted = np.append(spam, posterior(np.array([probe.ratio for probe in probes]) + logit(SPAM_SHARE)))
    weight = _weights(spam, [probe.kind for probe in probes])
    fold = np.append(np.repeat(np.arange(FOLDS), [len(each) for each in folds]), np.full(len(probes), -1))
    (titles, of_titles), (bodies, of_bodies) = (
        join(f"own {view}", [getattr(part, view) for part in seen]) for view in ("title", "body")
    )
    matrix = sparse.hstack([of_titles, of_bodies], format="csr")
    fitted = list(spread(partial(_fit_without, matrix, ratios, wanted, weight, fold), range(FOLDS)))
    for held, corrections in enumerate(fitted):
        ratios[fold == held] += matrix[fold == held] @ corrections
    tokens = starter.fit.tokens | as_tables(titles | bodies, np.mean(fitted, axis=0))
    return replace(starter.fit, tokens=tokens), ratios[:own][np.argsort(order)]


def _see_fold(counts: Counts, fit: Fit, sample: Sample, fold: Array) -> list[_Seen]:
    part = sample.take(fold)
    return _see(without(counts, part), fit, part)


def _see(likelihoods: Likelihoods, fit: Fit, sample: Sample) -> list[_Seen]:
    seen = []
    for batch in sample_batches(likelihoods, fit, sample):
        tokens = [
            {
                family: presence(
                    view.found[family]._replace(text=view.owners[view.found[family].text]),
                    view.by_post(view.scales),
                )
                for family in WORD_FAMILIES
            }
            for view in (batch.title.view, batch.body.view)
        ]
        seen.append(_Seen(ratios_of(batch), *tokens))
    return seen


def _weights(spam: Array, kinds: Sequence[str]) -> Array:
    """The corpus's ham outweighs its spam, as live, and the probes make up for whichever it lacks."""
    odds = (1 - SPAM_SHARE) / SPAM_SHARE
    of_spam, of_ham = int(spam.sum()), int((~spam).sum())
    ham_weight = np.clip(odds * of_spam / max(of_ham, 1), 1, odds)
    size = PROBE_SHARE * max(of_spam, of_ham / odds)
    names, kind, members = np.unique(kinds, return_inverse=True, return_counts=True)
    of_kinds = size * np.where(names == ORDINARY, odds, 1) / members
    return np.append(np.where(spam, 1, ham_weight), of_kinds[kind])


def _fit_without(
    matrix: sparse.csr_array, ratios: Array, wanted: Array, weight: Array, fold: Array, held: int
) -> Array:
    odds = ratios + logit(SPAM_SHARE)
    # Most posts are too plainly right to move anything.
    used = (fold != held) & ((fold < 0) | (abs(posterior(odds) - wanted) * weight > 1e-3))
    matrix, odds, wanted, weight = matrix[used], odds[used], wanted[used], weight[used]
    columns = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= 2)
    corrections, matrix = np.zeros(matrix.shape[1], np.float32), matrix[:, columns]
    # Scaling by how much the loss can bend along each token lets rare and common ones settle together.
    scale = (
        FIRMNESS + matrix.power(2).T @ (weight * (wanted * (1 - wanted) + abs(posterior(odds) - wanted)) / 4)
    ) ** -0.5

    def loss(scaled: Array) -> tuple[float, Array]:
        added = scaled * scale
        moved = odds + matrix @ added
        slope = matrix.T @ (weight * (posterior(moved) - wanted)) + FIRMNESS * added
        return weight @ (
            np.logaddexp(0, moved) - wanted * moved
        ) + FIRMNESS * added @ added / 2, slope * scale

    if len(columns):
        best = optimize.minimize(
            loss,
            np.zeros(len(columns)),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": 40, "maxcor": 5, "ftol": 1e-5},
        )
        corrections[columns] = best.x * scale
    return corrections
