"""Applying the fitted weights to the evidence of titles and bodies."""

from collections.abc import Sequence

import numpy as np

from sdml.model.blind_spots import blind_spots
from sdml.model.clues import Owned, field_clues, merged
from sdml.model.evidence import Evidence, Features
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import Fit, Weights
from sdml.model.score import Clue
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.words import Array

# The spam-like halves of a post can be judged without the rest of it. One half then gives up the first of
# these log odds, and two give up the second.
ALONE_PENALTY, PAIRED_PENALTY = 0.5, 2.0
# That is done only from here on: a flag, at the default prior. Lower, it spoils the ranking of ham.
CONVINCING = 4.6
# Reading a passage is a fifth of the work, and hardly ever changes the verdict on a body beyond these ratios.
PLAINLY_HAM, PLAINLY_SPAM = -2.0, 9.0


def weigh(weights: Weights, features: Features) -> Array:
    total: Array = sum(weights.get(name, 0.0) * values for name, values in features.items()) + np.zeros(1)
    return total


def halves(title: Array, body: Array) -> Features:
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


def choose_reader(ratios: Array, support: Array | float = 0.0) -> Array:
    """Whose ratio stands for each text. The first row is the whole's, and the others are its parts'."""
    best, chosen = ratios[0], np.zeros(ratios.shape[1], int)
    for reader, part in enumerate(ratios[1:], 1):
        alone = prevails(part, best, support)
        best, chosen[alone] = np.where(alone, part, best), reader
    return chosen


def is_plain(glanced: Array, wordy: Array) -> Array:
    highest = glanced.max(0)
    plain: Array = wordy & ((highest < PLAINLY_HAM) | (highest > PLAINLY_SPAM))
    return plain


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
            evidence = Evidence(
                likelihoods, fit.tokens, field, fields, [readings[index].site for index in present]
            )
            ratios[field, present], found = _field_ratios(evidence, fit, ratios[TITLE, present])
            explained += [(field, present[index], clue) for index, clue in found] if explain else []
    together = fit.preview if preview else fit.together
    if not explain:
        return joined(together, ratios), [[] for _ in readings]
    shares, constant = _shares(together, ratios)
    clues = [[Clue("baseline", "", each)] for each in constant.tolist()]
    for field, index, clue in explained:
        clues[index].append(Clue(clue.kind, clue.text, clue.weight * shares.item(field, index)))
    return joined(together, ratios), [merged(each) for each in clues]


def _field_ratios(evidence: Evidence, fit: Fit, titles: Array) -> tuple[Array, Owned]:
    """The ratios, and their clues, which cost nothing until they are iterated."""
    texts, support = np.arange(len(titles)), np.maximum(titles - PAIRED_PENALTY, 0)
    glances, parts = (fit.glances, (fit.stretch, fit.passage)) if evidence.field == BODY else ((), ())
    closer = [fit.fields[evidence.field], *filter(None, parts)]
    chosen, plain = np.zeros(len(texts), int), np.zeros(len(texts), bool)
    lacking: dict[int, str] = {}
    doubts = ratios = np.zeros((0, len(texts)))
    if glances:
        lacking, doubts, ratios = _judge(evidence, glances, ~plain)
        chosen, plain = choose_reader(ratios, support), is_plain(ratios, evidence.wordy())
    evidence.read_closely(~plain)
    more_lacking, more_doubts, more_ratios = _judge(evidence, closer, ~plain)
    chosen = np.where(plain, chosen, len(glances) + choose_reader(more_ratios, support))

    def clues() -> Owned:
        names = "base", *evidence.wording, *evidence.circumstances
        weights = np.array([[reader.get(name, 0.0) for reader in (*glances, *closer)] for name in names])
        yield from field_clues(evidence, dict(zip(names, weights[:, chosen], strict=True)))
        doubt = np.vstack([doubts, more_doubts])[chosen, texts]
        for index, where in (lacking | more_lacking).items():
            yield index, Clue(f"few ordinary posts known {where}", "", doubt.item(index))

    return np.vstack([ratios, more_ratios])[chosen, texts], clues()


def _judge(
    evidence: Evidence, readers: Sequence[Weights], among: Array
) -> tuple[dict[int, str], Array, Array]:
    """The blind spots among some texts and, in a row for each reader, what those take off and the ratios."""
    worded = np.array([weigh(weights, evidence.wording) + weights["base"] for weights in readers])
    lacking, doubts = blind_spots(evidence, worded * among)
    return lacking, doubts, worded + doubts + [weigh(weights, evidence.circumstances) for weights in readers]
