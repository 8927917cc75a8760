"""What the tables say of a batch of titles or bodies, before any fitted weight is applied."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdml.model.counts import WORD_FAMILIES, one_line
from sdml.model.likelihoods import Likelihoods
from sdml.model.measures import BODY_MEASURES, measure_bodies
from sdml.model.tables import Distinct, distinct
from sdml.text.reading import BODY, Field
from sdml.text.tokens import FAMILIES, Tokens
from sdml.text.words import Array, Words

# A body is read twice: whole, and by its most spam-like passage, which no padding can dilute.
PASSAGE_WORDS = 16
PASSAGE_CHARACTERS = 300
CONTACT_KINDS = ("domain", "phone", "email", "handle")
# Spam links to well-known sites too, and a corpus holds far more spam than the network does.
SPAM_PER_HAM = 10


class Source(NamedTuple):
    """One family of tokens in one view ("title", "body" or "passage") of the texts."""

    view: str
    family: str
    words: Words
    tokens: Tokens
    found: Distinct
    ratios: Array  # for each entry of `found`
    sizes: Array  # how many different tokens each text has
    channels: dict[str, tuple[Array, dict[str, Array]]]  # values by entry, and the ways to scale their sums

    @property
    def name(self) -> str:
        return f"{self.view} {self.family}"

    @property
    def token_scale(self) -> Array:
        """What each text's token weights are multiplied by, so that a long body does not outshout the rest."""
        return (30 / (self.sizes + 10)) ** 0.5 if self.view == "body" else np.ones(len(self.sizes))

    def total(self, values: Array) -> Array:
        return np.bincount(self.found.text, values, self.words.count)


class Evidence:
    def __init__(
        self, likelihoods: Likelihoods, field: int, fields: Sequence[Field], sites: Sequence[str]
    ) -> None:
        self._likelihoods, self._field, self._sites = likelihoods, field, sites
        self.fields = fields
        if field == BODY:
            whole = Words([each.text for each in fields])
            self.sources = [self._source("body", family, whole) for family in WORD_FAMILIES]
            view, short = "passage", Words(_worst_passages(whole, self.sources))
        else:
            self.sources = []
            view, short = "title", Words([one_line(each.text) for each in fields])
        self.sources += [self._source(view, family, short) for family in FAMILIES]

    def wording(self) -> dict[str, Array]:
        """The features of the words themselves, one value a text."""
        features = {}
        for source in self.sources:
            for channel, (values, scales) in source.channels.items():
                total = source.total(values)
                features |= {f"{source.name} {channel}{way}": total * scale for way, scale in scales.items()}
            if source.family == "word":
                features[f"{source.view} size"] = np.log1p(np.minimum(source.sizes, 300))
        return features

    @cached_property
    def _contacts(self) -> dict[str, list[tuple[float, str]]]:
        """For each feature about contacts: its value in each text, and the contact that gave it."""
        names = [contact for field in self.fields for contact in field.contacts]
        owners = [index for index, field in enumerate(self.fields) for _ in field.contacts]
        counts = self._likelihoods.named("contact", names)
        features = [*(f"unfamiliar {kind}" for kind in CONTACT_KINDS), "contact seen in spam"]
        found = {feature: [(0.0, "")] * len(self.fields) for feature in features}
        for name, owner, (ham, spam) in zip(
            names, owners, (counts[:, :2] + counts[:, 2:]).tolist(), strict=True
        ):
            if not ham:
                found[f"unfamiliar {name.partition(':')[0]}"][owner] = 1.0, name
            if spam > SPAM_PER_HAM * ham:
                strength = min(math.log1p(spam / (1 + SPAM_PER_HAM * ham)), 2), name
                found["contact seen in spam"][owner] = max(found["contact seen in spam"][owner], strength)
        return found

    def pointing_contacts(self) -> dict[str, list[str]]:
        return {feature: [name for _, name in found] for feature, found in self._contacts.items()}

    def circumstances(self) -> dict[str, Array]:
        """The features of contacts, disguises and measures, one value a text."""
        features = {name: np.array([value for value, _ in found]) for name, found in self._contacts.items()}
        features["disguised letters"] = np.log1p([min(field.disguises, 5) for field in self.fields])
        if self._field == BODY:
            values = self.measures()
            features |= {name: self._likelihoods.of_measure(name, values[name]) for name in BODY_MEASURES}
        return features

    def measures(self) -> dict[str, Array]:
        whole = self.sources[0]
        values = measure_bodies(self.fields, np.diff(whole.words.firsts), whole.sizes)
        return dict(zip(BODY_MEASURES, values.T, strict=True))

    def _source(self, view: str, family: str, words: Words) -> Source:
        tokens = FAMILIES[family](words)
        found = distinct(tokens.keys, tokens.text)
        ham, spam = self._likelihoods.of_tokens(
            family, self._field, self._likelihoods.counts(family, found.keys)
        )
        ratios = np.log(spam / ham).take(found.token)
        sizes = np.bincount(found.text, minlength=words.count)
        some = np.maximum(sizes, 1)
        scales = {" per root": some**-0.5} | ({} if view == "body" else {"": np.ones(words.count)})
        channels = {
            "for": (np.maximum(ratios, 0), scales),
            "against": (np.minimum(ratios, 0), scales),
            "unseen": (ratios == 0, {" share": 1 / some}),
        }
        if family == "word":
            suspect = np.flatnonzero(ratios > 0)
            token = found.token[suspect]
            local = self._likelihoods.on_site(found.keys[token], self._sites, found.text[suspect], ham[token])
            discount = np.zeros(len(ratios))
            discount[suspect] = np.minimum(np.log(ham[token] / local), 0)
            channels["site discount"] = discount, scales
        return Source(view, family, words, tokens, found, ratios, sizes, channels)


def _worst_passages(words: Words, sources: Sequence[Source]) -> list[str]:
    # Whole numbers, so that the running sum is exact and a text's passage does not depend on its batch.
    weights = np.zeros(len(words.keys) + 1, np.int64)
    for source in sources:
        discount = source.channels["site discount"][0] if source.family == "word" else 0
        weights[source.found.place + 1] += (100 * (source.ratios + discount)).astype(np.int64)
    running = np.cumsum(weights)
    first = np.arange(len(words.keys))
    end = words.firsts[1:][words.text]
    last = np.minimum(first + PASSAGE_WORDS, end)
    whole_window = (first + PASSAGE_WORDS <= end) | (first == words.firsts[words.text])
    ranks = np.where(whole_window, ((running[last] - running[:-1]) << 24) - first, np.iinfo(np.int64).min)
    worded = np.flatnonzero(np.diff(words.firsts))
    best = -np.maximum.reduceat(ranks, words.firsts[worded]) & (2**24 - 1) if len(worded) else worded
    starts, ends = words.borders[:-1] + 1, words.borders[1:].copy()
    starts[worded] = np.where(best == words.firsts[worded], starts[worded], words.starts[best])
    ends[worded] = np.where(last[best] == end[best], ends[worded], words.ends[last[best] - 1])
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    return [one_line(words.joined[start:end])[:PASSAGE_CHARACTERS] for start, end in spans]
