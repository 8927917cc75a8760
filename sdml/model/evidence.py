"""What the tables say of a batch of titles or bodies, before any fitted weight is applied."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdml.model.counts import WORD_FAMILIES, one_line
from sdml.model.likelihoods import Likelihoods
from sdml.model.measures import BODY_MEASURES, measure_bodies
from sdml.model.passages import MOST_CHARACTERS, worst_passages
from sdml.model.tables import Distinct, Table, distinct
from sdml.text.abuse import insults
from sdml.text.reading import BODY, Field
from sdml.text.tokens import FAMILIES, Tokens
from sdml.text.words import Array, Words

# In the choice of a body's worst passage: how much word pairs count, and how strongly a contact draws it.
PAIR_SHARE = 0.3
CONTACT_PULL = {"domain": 3, "phone": 10, "email": 3, "handle": 10}
# Spam links to well-known sites too, and a corpus holds far more spam than the network does.
SPAM_PER_HAM = 10
# A contact in a code block is usually sample data, and counts for this share.
IN_CODE = 0.4
# With fewer characters of prose, as in "Try this:", the code is the post.
SHORTEST_PROSE = 80


class Channel(NamedTuple):
    values: Array  # for each entry of a source
    scales: dict[str, Array]  # by text: each gives one feature from the sum of the values


class Source(NamedTuple):
    """One family of tokens in one view ("title", "body" or "passage") of the texts."""

    view: str
    family: str
    words: Words
    tokens: Tokens
    found: Distinct  # its entries
    ratios: Array  # each entry's log-likelihood ratio
    presence: Array  # what each entry's own fitted weight is multiplied by
    sizes: Array  # how many entries count in each text
    channels: dict[str, Channel]

    @property
    def name(self) -> str:
        return f"{self.view} {self.family}"

    def own_weights(self, weights: Table) -> Array:
        scaled: Array = weights.get(self.found.keys).take(self.found.token) * self.presence
        return scaled

    def total(self, values: Array) -> Array:
        return np.bincount(self.found.text, values, self.words.count)


class Evidence:
    """A title is read once. A body is read as a whole, and again by its most spam-like passage."""

    def __init__(
        self, likelihoods: Likelihoods, field: int, fields: Sequence[Field], sites: Sequence[str]
    ) -> None:
        self.likelihoods, self._field, self.fields, self.sites = likelihoods, field, fields, sites
        # For each feature about contacts: its value in each text that has one, and the contact that gave it.
        self.contacts = self._weigh_contacts()
        self.sources: list[Source] = []
        if field == BODY:
            whole = Words([each.text for each in fields])
            self.sources += [self._source("body", family, whole) for family in WORD_FAMILIES]
            view, short = "passage", Words(worst_passages(whole, self._by_word(whole)))
        else:
            view, short = "title", Words([one_line(each.text) for each in fields])
        self.sources += [self._source(view, family, short) for family in FAMILIES]

    def wording(self) -> dict[str, Array]:
        """The features of the words themselves, one value a text."""
        features: dict[str, Array] = {}
        for source in self.sources:
            for channel, (values, scales) in source.channels.items():
                total = source.total(values)
                features |= {f"{source.name} {channel}{way}": total * scale for way, scale in scales.items()}
            if source.family == "word":
                features[f"{source.view} size"] = np.log1p(np.minimum(source.sizes, 300))
        return features

    def circumstances(self) -> dict[str, Array]:
        """The features of contacts, disguises and measures, one value a text."""
        features = {name: np.zeros(len(self.fields)) for name in self.contacts}
        for name, found in self.contacts.items():
            features[name][list(found)] = [value for value, _ in found.values()]
        features["disguised letters"] = np.log1p(np.minimum([field.disguises for field in self.fields], 5))
        features["insult"], features["gibberish"] = insults(self.sources[0].words), self._gibberish()
        if self._field == BODY:
            words = self.sources[0]
            different = np.bincount(words.found.text, minlength=len(self.fields))
            values = measure_bodies(self.fields, np.diff(words.words.firsts), different)
            for name, value in zip(BODY_MEASURES, values.T, strict=True):
                features[name] = self.likelihoods.of_measure(name, value)
        return features

    def _gibberish(self) -> Array:
        """Whether each text is Latin letters that repeat a few pieces, or whose pieces were never seen."""
        spelling = self.sources[-1]
        pieces = np.bincount(spelling.tokens.text, minlength=len(self.fields))
        unseen = spelling.total(spelling.channels["unseen"].values)
        odd = (pieces >= 20) & ((spelling.sizes < 0.35 * pieces) | (unseen > 0.5 * spelling.sizes))
        # In a small corpus most pieces are unseen, which says nothing.
        odd &= self.likelihoods.well_read
        for index in np.flatnonzero(odd).tolist():
            text = self.fields[index].text
            read = min(len(text), MOST_CHARACTERS) <= pieces[index]
            odd[index] = (
                read and text.isascii() and sum(map(str.isalpha, text[:1000])) > 0.7 * len(text[:1000])
            )
        return odd.astype(float)

    def _weigh_contacts(self) -> dict[str, dict[int, tuple[float, str]]]:
        owned = [(index, contact) for index, field in enumerate(self.fields) for contact in field.contacts]
        counts = self.likelihoods.named("contact", [contact for _, contact in owned])
        found: dict[str, dict[int, tuple[float, str]]] = {f"unfamiliar {kind}": {} for kind in CONTACT_PULL}
        spammed = found["contact seen in spam"] = {}
        for (index, contact), (ham, spam) in zip(
            owned, (counts[:, :2] + counts[:, 2:]).tolist(), strict=True
        ):
            if not ham:
                field, unfamiliar = self.fields[index], found[f"unfamiliar {contact.partition(':')[0]}"]
                strength = IN_CODE if _place_of(contact, field) > field.prose_length else 1.0, contact
                unfamiliar[index] = max(unfamiliar.get(index, strength), strength)
            if spam > SPAM_PER_HAM * ham:
                strength = min(math.log1p(spam / (1 + SPAM_PER_HAM * ham)), 2), contact
                spammed[index] = max(spammed.get(index, strength), strength)
        return found

    def _source(self, view: str, family: str, words: Words) -> Source:
        tokens = FAMILIES[family](words)
        found = distinct(tokens.keys, tokens.text)
        ham, spam = self.likelihoods.of_tokens(
            family, self._field, self.likelihoods.counts(family, found.keys)
        )
        ratios = counted = np.log(spam / ham).take(found.token)
        unseen, presence = ratios == 0, np.ones(len(ratios), np.float32)
        if view == "body":
            # Code can be the worst passage, but is no part of the whole: pasting some in must excuse nothing.
            prose = np.array([field.prose_length for field in self.fields])
            prose_ends = np.where(prose < SHORTEST_PROSE, words.borders[1:], words.borders[:-1] + prose)
            presence *= (tokens.position <= prose_ends.take(tokens.text)).take(found.place)
            counted, unseen = ratios * presence, unseen * presence
        sizes = np.bincount(found.text, presence, words.count)
        some = np.maximum(sizes, 1)
        scales = per_root = {" per root": some**-0.5}
        if view == "body":
            presence *= np.sqrt(30 / (sizes + 10), dtype=np.float32).take(found.text)
        else:
            scales = per_root | {"": np.ones(words.count)}
        channels = {
            "for": Channel(np.maximum(counted, 0), scales),
            "against": Channel(np.minimum(counted, 0), scales),
            "unseen": Channel(unseen, {" share": 1 / some}),
        }
        if family == "word":
            network = ham.take(found.token)
            local = self.likelihoods.on_site(found.keys.take(found.token), self.sites, found.text, network)
            rarer_here = np.log(network / local) * (counted != 0)
            channels["site discount"] = Channel(np.minimum(rarer_here, 0) * (ratios > 0), scales)
            channels["on topic"] = Channel(np.minimum(rarer_here, 0) * (ratios < 0), per_root)
            channels["off topic"] = Channel(np.maximum(rarer_here, 0), per_root)
        return Source(view, family, words, tokens, found, ratios, presence, sizes, channels)

    def _by_word(self, words: Words) -> Array:
        """Each word's evidence where it stands. A repeat can speak against spam, but not for it again."""
        singles, pairs = self.sources
        total = np.zeros(len(words.keys))
        for source, share in (singles, 1), (pairs, PAIR_SHARE):
            here = source.found.spread(np.minimum(source.ratios, 0))
            here[source.found.place] = source.ratios
            total += share * here
        total[singles.found.place] += singles.channels["site discount"].values
        for kind, pull in CONTACT_PULL.items():
            for index, (strength, contact) in self.contacts[f"unfamiliar {kind}"].items():
                if (place := _place_of(contact, self.fields[index])) >= 0:
                    word = np.searchsorted(words.ends, words.borders[index] + 1 + place, "right")
                    total[min(word, words.firsts[index + 1] - 1)] += pull * strength
        return total


def _place_of(contact: str, field: Field) -> int:
    """Roughly where a text first has a contact, or -1 if it is too well disguised."""
    kind, _, value = contact.partition(":")
    return field.text.lower().find(value[-4:] if kind == "phone" else value.rpartition("/")[2])
