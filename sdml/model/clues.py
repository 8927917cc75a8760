"""Sharing a title's or a body's score out among named clues, which add up to it exactly."""

from collections.abc import Iterable, Iterator

import numpy as np

from sdml.model.evidence import Evidence, Source
from sdml.model.model import Weights
from sdml.model.score import Clue
from sdml.model.tables import Table
from sdml.text.words import Array

LONGEST_CLUE = 60
_SIZE_CLUES = {
    "title": "length of the title",
    "body": "length",
    "passage": "length of the most spam-like stretch",
}

Owned = Iterator[tuple[int, Clue]]  # each with the index of its text


def field_clues(
    evidence: Evidence,
    wording: dict[str, Array],
    circumstances: dict[str, Array],
    tokens: dict[str, Table],
    weights: Weights,
) -> Owned:
    for source in evidence.sources:
        yield from _token_clues(source, tokens[source.name], weights)
        yield from _for_each_text("new words", source.total(_weighted(source, weights, "unseen")))
        if source.family == "word":
            usual = _weighted(source, weights, "site discount", "on topic")
            places = np.flatnonzero(usual)
            spelled = source.words.spell(source.found.place[places])
            yield from _each(
                ["this site's word"] * len(places), spelled, source.found.text[places], usual[places]
            )
            yield from _for_each_text(
                "off this site's topic", source.total(_weighted(source, weights, "off topic"))
            )
            size = f"{source.view} size"
            yield from _for_each_text(_SIZE_CLUES[source.view], weights.get(size, 0) * wording[size])
    yield from _for_each_text("baseline", np.full(len(evidence.fields), weights["base"]))
    for name, values in circumstances.items():
        if name not in evidence.contacts:
            yield from _for_each_text(name, weights.get(name, 0) * values)
        for index, (value, contact) in evidence.contacts.get(name, {}).items():
            kind, _, text = contact.partition(":")
            yield index, Clue(name.replace("contact", kind), text, weights[name] * value)


def merged(clues: Iterable[Clue]) -> list[Clue]:
    weights: dict[tuple[str, str], float] = {}
    for clue in clues:
        weights[clue.kind, clue.text] = weights.get((clue.kind, clue.text), 0) + clue.weight
    return [Clue(*name, weight) for name, weight in weights.items() if weight]


def _token_clues(source: Source, own: Table, weights: Weights) -> Owned:
    """Pieces of spelling go to the word that they fall in, and shapes to one clue for the text."""
    words, found = source.words, source.found
    values = _weighted(source, weights, "for", "against")
    values += weights.get(f"{source.view} tokens", 0) * source.own_weights(own)
    word = np.searchsorted(words.starts, source.tokens.position[found.place], "right") - 1
    word = np.maximum(word, words.firsts[found.text])
    in_a_word = (word < words.firsts[found.text + 1]) & (source.family != "shape")
    yield from _for_each_text("capitals and punctuation", source.total(values * ~in_a_word))
    by_word = np.bincount(word[in_a_word], values[in_a_word], len(words.keys))
    last = np.flatnonzero(by_word)
    first = np.maximum(last - (source.family == "pair"), words.firsts[words.text[last]])
    spelled = [" ".join(text.split()) for text in words.spell(first, last)]
    yield from _each(
        np.where(first < last, "phrase", "word").tolist(), spelled, words.text[last], by_word[last]
    )


def _weighted(source: Source, weights: Weights, *channels: str) -> Array:
    total = np.zeros(len(source.ratios))
    for channel in channels:
        values, scales = source.channels[channel]
        for way, scale in scales.items():
            total += weights.get(f"{source.name} {channel}{way}", 0) * scale[source.found.text] * values
    return total


def _each(kinds: list[str], texts: list[str], owners: Array, values: Array) -> Owned:
    for kind, text, owner, value in zip(kinds, texts, owners.tolist(), values.tolist(), strict=True):
        yield owner, Clue(kind, text[:LONGEST_CLUE], value)


def _for_each_text(kind: str, values: Array) -> Owned:
    return ((index, Clue(kind, "", value)) for index, value in enumerate(values.tolist()) if value)
