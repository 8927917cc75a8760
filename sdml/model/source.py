"""What the tables say of one family of tokens, in one view of a batch of texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdml.model.likelihoods import Likelihoods
from sdml.model.tables import Distinct, Table, distinct, run_sums
from sdml.text.tokens import FAMILIES, Tokens
from sdml.text.words import Array, Words


class Lookup(NamedTuple):
    """A family's tokens in some texts, with what is known of each different one."""

    family: str
    words: Words
    tokens: Tokens
    found: Distinct
    in_ham: Array  # its likelihood there
    ratios: Array  # its log-likelihood ratio
    weights: Array  # its own fitted weight


def look_up(likelihoods: Likelihoods, field: int, family: str, words: Words, weights: Table | None) -> Lookup:
    tokens = FAMILIES[family](words)
    found = distinct(tokens.keys, tokens.text)
    ham, spam = likelihoods.of_tokens(family, field, likelihoods.counts(family, found.keys))
    own = weights.get(found.keys).astype(float) if weights else np.zeros(len(found.keys))
    return Lookup(family, words, tokens, found, ham, np.log(spam / ham), own)


def length_scale(tokens: Array) -> Array:
    """What fitted weights are multiplied by in a text of so many tokens, so that lengths compare."""
    scale: Array = np.sqrt(30 / (tokens + 10))
    return scale


class Channel(NamedTuple):
    values: Array  # for each entry of a source
    scales: dict[str, Array]  # by feature: what each text's sum of the values is multiplied by


class Source:
    """The entries that count in a view: "title", "body", "stretch" or "passage"."""

    def __init__(self, view: str, lookup: Lookup, places: Array | None = None) -> None:
        self.view, self.family, self.name = view, lookup.family, f"{view} {lookup.family}"
        self.lookup, self.words, found = lookup, lookup.words, lookup.found
        self.token, self.text, self.place = (
            (found.token, found.text, found.place)
            if places is None
            else (found.token_at.take(places), lookup.tokens.text.take(places), places)
        )
        self._borders = np.searchsorted(self.text, np.arange(self.words.count + 1))
        self.sizes = np.diff(self._borders)
        self._ratios = ratios = lookup.ratios.take(self.token)
        some, ones = np.maximum(self.sizes, 1), np.ones(self.words.count)
        self._per_root = {" per root": some**-0.5}
        short = view in ("title", "passage")
        self._scales = self._per_root | {"": ones} if short else self._per_root
        own = {f"{view} tokens": ones if short else length_scale(self.sizes)}
        self.channels = {"own": Channel(lookup.weights.take(self.token), own)}
        self._add("for", np.maximum(ratios, 0), self._scales)
        self._add("against", np.minimum(ratios, 0), self._scales)
        self._add("unseen", ratios == 0, {" share": 1 / some})

    def add_site_words(self, rarer_here: Array) -> None:
        """`rarer_here` is the log of each entry's share of the network's ham over its share of its site's."""
        usual = np.minimum(rarer_here, 0)
        self._add("site discount", usual * (self._ratios > 0), self._scales)
        self._add("on topic", usual * (self._ratios < 0), self._per_root)
        self._add("off topic", np.maximum(rarer_here, 0) * (self._ratios != 0), self._per_root)

    def total(self, values: Array) -> Array:
        return run_sums(values, self._borders)

    def _add(self, channel: str, values: Array, scales: dict[str, Array]) -> None:
        named = {f"{self.name} {channel}{way}": scale for way, scale in scales.items()}
        self.channels[channel] = Channel(values, named)


def rarer_on_site(likelihoods: Likelihoods, words: Lookup, sites: Sequence[str], places: Array) -> Array:
    token, text = words.found.token_at.take(places), words.tokens.text.take(places)
    network = words.in_ham.take(token)
    rarer: Array = np.log(network / likelihoods.on_site(words.found.keys.take(token), sites, text, network))
    return rarer
