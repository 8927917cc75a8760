"""Sharing a title's or a body's score out among named clues, which add up to it exactly."""

from collections.abc import Iterable, Iterator

import numpy as np

from sdml.model.evidence import Evidence, Features
from sdml.model.score import Clue
from sdml.model.source import Source
from sdml.text.words import Array

LONGEST_CLUE = 60
_WORDED = {
    "title size": "length of the title",
    "body size": "length",
    # These mostly offset the constant, and would crowd out the clues that tell something.
    "stretch size": "baseline",
    "passage size": "baseline",
    "stretch cohesion": "one subject throughout",
}

Owned = Iterator[tuple[int, Clue]]  # each with the index of its text


def field_clues(evidence: Evidence, weights: Features) -> Owned:
    """`weights` has each feature's weight in each text."""
    for source in evidence.sources:
        yield from _token_clues(source, weights)
        yield from _for_each_text("new words", source.total(_weighted(source, weights, "unseen")))
        if source.family == "word":
            usual = _weighted(source, weights, "site discount", "on topic")
            entries = np.flatnonzero(usual)
            spelled = source.words.spell(source.place[entries])
            yield from _each(
                ["this site's word"] * len(entries), spelled, source.text[entries], usual[entries]
            )
            yield from _for_each_text(
                "off this site's topic", source.total(_weighted(source, weights, "off topic"))
            )
    yield from _for_each_text("baseline", weights["base"])
    overall = {name: values for name, values in evidence.wording.items() if name in _WORDED}
    for name, values in (overall | evidence.circumstances).items():
        if name not in evidence.contacts:
            yield from _for_each_text(_WORDED.get(name, name), weights[name] * values)
        for index, seen in evidence.contacts.get(name, {}).items():
            kind, _, text = seen.contact.partition(":")
            yield index, Clue(name.replace("contact", kind), text, weights[name].item(index) * seen.strength)


def merged(clues: Iterable[Clue]) -> list[Clue]:
    weights: dict[tuple[str, str], float] = {}
    for clue in clues:
        weights[clue.kind, clue.text] = weights.get((clue.kind, clue.text), 0) + clue.weight
    return [Clue(*name, weight) for name, weight in weights.items() if weight]


def _token_clues(source: Source, weights: Features) -> Owned:
    """Pieces of spelling go to the word that they fall in, and shapes to one clue for the text."""
    words, values = source.words, _weighted(source, weights, "for", "against", "own")
    word = np.searchsorted(words.starts, source.lookup.tokens.position[source.place], "right") - 1
    word = np.maximum(word, words.firsts[source.text])
    in_a_word = (word < words.firsts[source.text + 1]) & (source.family != "shape")
    yield from _for_each_text("capitals and punctuation", source.total(values * ~in_a_word))
    by_word = np.bincount(word[in_a_word], values[in_a_word], len(words.keys))
    last = np.flatnonzero(by_word)
    first = np.maximum(last - (source.family == "pair"), words.firsts[words.text[last]])
    spelled = [" ".join(text.split()) for text in words.spell(first, last)]
    yield from _each(
        np.where(first < last, "phrase", "word").tolist(), spelled, words.text[last], by_word[last]
    )


def _weighted(source: Source, weights: Features, *channels: str) -> Array:
    total = np.zeros(len(source.token))
    for channel in channels:
        values, scales = source.channels[channel]
        for name, scale in scales.items():
            total += (weights[name] * scale)[source.text] * values
    return total


def _each(kinds: list[str], texts: list[str], owners: Array, values: Array) -> Owned:
    for kind, text, owner, value in zip(kinds, texts, owners.tolist(), values.tolist(), strict=True):
        yield owner, Clue(kind, text[:LONGEST_CLUE], value)


def _for_each_text(kind: str, values: Array) -> Owned:
    return ((index, Clue(kind, "", value)) for index, value in enumerate(values.tolist()) if value)
