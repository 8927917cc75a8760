"""Applying the fitted weights to the evidence of titles and bodies."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from sdml.model.blind_spots import SHARE_OVER_CEILING, blind_spots
from sdml.model.clues import Owned, field_clues, merged
from sdml.model.evidence import Evidence
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import Fit, Weights
from sdml.model.score import Clue
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.words import Array

# The spam-like halves of a post can be judged without the rest of it. One half then gives up the first of
# these log odds, and two give up the second.
ALONE_PENALTY, PAIRED_PENALTY = 0.5, 1.5
# That is done only from here on: a flag, at the default prior. Lower, it spoils the ranking of ham.
CONVINCING = 4.6


def weigh(weights: Weights, features: dict[str, Array]) -> Array:
    total: Array = sum(weights.get(name, 0.0) * values for name, values in features.items()) + np.zeros(1)
    return total


def halves(title: Array, body: Array) -> dict[str, Array]:
    """Evidence for and against spam, apart: an innocent title must not excuse a spam body."""
    return {
        "title for": np.maximum(title, 0),
        "title against": np.minimum(title, 0),
        "body for": np.maximum(body, 0),
        "body against": np.minimum(body, 0),
    }


def prevails(part: Array, whole: Array, support: Array | float = 0.0) -> Array:
    """Whether a part of a post, with the support of another, is too spam-like for the rest to excuse."""
    return (part > np.maximum(whole, 0)) & (part + support > CONVINCING)


def _shares(together: Weights, ratios: Array) -> tuple[Array, Array]:
    """What each post's two ratios are multiplied by, and what is added. A missing field has a ratio of 0."""
    fitted = np.where(
        ratios > 0,
        [[together["title for"]], [together["body for"]]],
        [[together["title against"]], [together["body against"]]],
    )
    paired = ratios.min(0) > PAIRED_PENALTY - ALONE_PENALTY
    spammy = paired | (np.arange(2)[:, None] == ratios.argmax(0))
    penalty = np.where(paired, PAIRED_PENALTY, ALONE_PENALTY)
    apart = prevails((spammy * ratios).sum(0) - penalty, (fitted * ratios).sum(0) + together["base"])
    both = ratios.all(0)
    return np.where(both, np.where(apart, spammy, fitted), 1), both * np.where(
        apart, -penalty, together["base"]
    )


def joined(together: Weights, ratios: Array) -> Array:
    """Posts' ratios from their titles' and bodies'."""
    shares, constant = _shares(together, ratios)
    total: Array = (shares * ratios).sum(0) + constant
    return total


def text_ratios(
    likelihoods: Likelihoods,
    fit: Fit,
    readings: Sequence[Reading],
    *,
    explain: bool = False,
    preview: bool = False,
) -> tuple[Array, list[list[Clue]]]:
    """Each post's log-likelihood ratio from its title and body and, if asked, the clues that add up to it."""
    ratios = np.zeros((2, len(readings)))
    explained = []
    for field in (TITLE, BODY):
        present = [index for index, reading in enumerate(readings) if reading.field(field).text]
        if present and fit.fields[field]:
            fields = [readings[index].field(field) for index in present]
            evidence = Evidence(likelihoods, field, fields, [readings[index].site for index in present])
            ratios[field, present], found = _field_ratios(evidence, fit, field, ratios[TITLE, present])
            explained += [(field, present[index], clue) for index, clue in found] if explain else []
    together = fit.preview if preview else fit.together
    if not explain:
        return joined(together, ratios), [[] for _ in readings]
    shares, constant = _shares(together, ratios)
    clues = [[Clue("baseline", "", each)] for each in constant.tolist()]
    for field, index, clue in explained:
        clues[index].append(Clue(clue.kind, clue.text, clue.weight * shares.item(field, index)))
    return joined(together, ratios), [merged(each) for each in clues]


def _field_ratios(evidence: Evidence, fit: Fit, field: int, titles: Array) -> tuple[Array, Owned]:
    """The ratios, and their clues, which cost nothing until they are iterated."""
    wording, circumstances = evidence.wording(), evidence.circumstances()
    for source in evidence.sources:
        name = f"{source.view} tokens"
        wording[name] = wording.get(name, 0) + source.total(source.own_weights(fit.tokens[source.name]))
    unknown, ceiling = blind_spots(evidence, circumstances, field)

    def read_with(weights: Weights) -> tuple[Array, Owned]:
        worded = weigh(weights, wording) + weights["base"]
        doubt = (unknown != "") * np.minimum(ceiling - worded, 0) * (1 - SHARE_OVER_CEILING)
        doubts = (
            (int(index), Clue(f"few ordinary posts known {unknown[index]}", "", doubt.item(index)))
            for index in np.flatnonzero(doubt)
        )
        clues = chain(field_clues(evidence, wording, circumstances, fit.tokens, weights), doubts)
        return worded + doubt + weigh(weights, circumstances), clues

    whole, of_whole = read_with(fit.fields[field])
    if field == TITLE:
        return whole, of_whole
    passage, of_passage = read_with(fit.passage)
    alone = prevails(passage, whole, np.maximum(titles - PAIRED_PENALTY, 0))
    clues = (
        owned
        for by_passage in set(alone.tolist())
        for owned in (of_passage if by_passage else of_whole)
        if alone[owned[0]] == by_passage
    )
    return np.where(alone, passage, whole), clues
