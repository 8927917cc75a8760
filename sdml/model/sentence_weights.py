"""Fitting the weights of words and pairs on single sentences, so that they hold for any part of a body."""

from functools import partial

import numpy as np

from sdml.model.counts import WORD_FAMILIES
from sdml.model.lessons import Row
from sdml.model.presence import Penalty, Presence, Spread, TokenWeights, fit_tokens, presence
from sdml.model.source import length_scale
from sdml.model.tables import distinct
from sdml.text.sentences import sentence_borders
from sdml.text.tokens import FAMILIES
from sdml.text.words import Array, Words

PENALTY = Penalty(c=0.7, by_ratios=False)
# Only the start of a long body is fitted on, so that no post outweighs many.
MOST_CHARACTERS = 2000
# Titles teach what spam sells, but are not written as a body's sentences are.
SHARE_FOR_TITLES = 0.2


def fit_sentences(folds: list[list[Row]], spread: Spread) -> TokenWeights:
    parts = spread(partial(_sentences, folds), range(len(folds)))
    tokens, spam, weight = zip(*parts, strict=True)
    sources = {f"body {family}": [each.pop(family) for each in tokens] for family in WORD_FAMILIES}
    fold = np.repeat(np.arange(len(folds)), [len(each) for each in spam])
    return fit_tokens(sources, np.concatenate(spam), np.concatenate(weight), fold, PENALTY, spread)


def _sentences(folds: list[list[Row]], fold: int) -> tuple[dict[str, Presence], Array, Array]:
    rows = [row for row in folds[fold] if row.origin in ("real", "made")]
    words = Words([row.field.text[: min(row.field.read_length, MOST_CHARACTERS)] for row in rows])
    borders = sentence_borders(words)
    lengths = np.diff(borders)
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    tokens = {
        family: presence(distinct(FAMILIES[family](words).keys, sentence), length_scale(lengths))
        for family in WORD_FAMILIES
    }
    owners = words.text[borders[:-1]]
    spam, weight = [row.spam for row in rows], [row.worth(SHARE_FOR_TITLES) for row in rows]
    return tokens, np.array(spam, bool)[owners], np.array(weight)[owners]
