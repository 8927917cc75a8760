"""Sharing a field's score out among named clues, which add up to it exactly."""

import numpy as np

from sdml.model.evidence import Evidence, Source
from sdml.model.model import Fit, Weights
from sdml.model.score import Clue
from sdml.text.words import Array

LONGEST_CLUE = 60


def field_clues(
    evidence: Evidence, features: dict[str, Array], fit: Fit, field: int, scale: Array
) -> list[list[Clue]]:
    weights = fit.fields[field]
    clues: list[list[Clue]] = [[] for _ in evidence.fields]

    def add(kinds: list[str], texts: list[str], owners: Array, values: Array) -> None:
        for kind, text, owner, value in zip(
            kinds, texts, owners.tolist(), (values * scale[owners]).tolist(), strict=True
        ):
            if value:
                clues[owner].append(Clue(kind, text[:LONGEST_CLUE], value))

    everyone = np.arange(len(clues))

    def add_to_all(kind: str, values: Array) -> None:
        add([kind] * len(clues), [""] * len(clues), everyone, values)

    for source in evidence.sources:
        words, found = source.words, source.found
        values = _channel(source, weights, "for", "against")
        own = fit.tokens[source.name].get(found.keys)[found.token]
        values += weights[f"{source.view} tokens"] * source.token_scale[found.text] * own
        add_to_all("new words", source.total(_channel(source, weights, "unseen")))
        # Pieces of spelling go to the word that they fall in.
        word = np.searchsorted(words.starts, source.tokens.position[found.place], "right") - 1
        word = np.maximum(word, words.firsts[found.text])
        worded = (word < words.firsts[found.text + 1]) & (source.family != "shape")
        add_to_all("capitals and punctuation", source.total(values * ~worded))
        by_word = np.bincount(word[worded], values[worded], len(words.keys))
        last = np.flatnonzero(by_word)
        first = np.maximum(last - (source.family == "pair"), words.firsts[words.text[last]])
        kinds = np.where(first < last, "phrase", "word").tolist()
        add(
            kinds,
            [" ".join(text.split()) for text in words.spell(first, last)],
            words.text[last],
            by_word[last],
        )
        if source.family == "word":
            discount = _channel(source, weights, "site discount")
            usual = np.flatnonzero(discount)
            add(
                ["usual on this site"] * len(usual),
                words.spell(found.place[usual]),
                found.text[usual],
                discount[usual],
            )
            add_to_all("baseline", weights[f"{source.view} size"] * features[f"{source.view} size"])
    add_to_all("baseline", np.full(len(clues), weights["base"]))
    pointed = evidence.pointing_contacts()
    for name, values in evidence.circumstances().items():
        kind, contacts = name, pointed.get(name, [""] * len(clues))
        kinds = [name.replace("contact", contact.partition(":")[0]) for contact in contacts]
        add(kinds, [contact.partition(":")[2] for contact in contacts], everyone, weights[name] * values)
    return clues


def _channel(source: Source, weights: Weights, *channels: str) -> Array:
    total = np.zeros(len(source.ratios))
    for channel in channels:
        values, scales = source.channels[channel]
        for way, scale in scales.items():
            total += weights[f"{source.name} {channel}{way}"] * scale[source.found.text] * values
    return total
