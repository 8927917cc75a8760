"""From counts to likelihoods."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sdml.model.bayes import m_estimate, toward_neutral
from sdml.model.counts.counts import Counts, site_word_keys
from sdml.model.counts.tables import PLACE_BITS
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array, name_keys

SITE_SMOOTHING = 1000
# From so many words of a site's ham, the words that it uses count, and then those that it does not use.
# Sooner, a few posts would pass for the site's whole subject.
USUAL_FROM, UNUSUAL_FROM = 500, 10_000
KNOWN_FROM = 20  # a word is known once so many ordinary posts have it


class Likelihoods:
    """The likelihoods under a sum of counts, such as a model's and the labels given since."""

    def __init__(self, *layers: Counts) -> None:
        self.layers = layers
        self._totals = dict(
            zip(WORD_FAMILIES, self.named("total", list(WORD_FAMILIES)).astype(float), strict=True)
        )

    @cached_property
    def usually_unknown(self) -> float:
        """The share of a new ordinary post's words that are not known, by Good and Turing's estimate."""
        values = self.layers[0]["word"].values
        in_ham = values[:, 0] + values[:, 2]
        return float(in_ham[in_ham <= KNOWN_FROM].sum() + 1) / float(in_ham.sum() + 1)

    def counts(self, table: str, keys: Array) -> Array:
        first, *others = (layer[table].get(keys) for layer in self.layers)
        # Subtracting a post can take a token below zero once rare tokens have been pruned.
        return np.maximum(sum(others, first), 0) if others else first

    def named(self, table: str, names: Sequence[str]) -> Array:
        return self.counts(table, name_keys(names) >> PLACE_BITS)

    def in_ham(self, contacts: Sequence[str]) -> Array:
        """How many ham posts have each contact."""
        posts: Array = self.named("contact", contacts)[:, ::2].max(1)
        return posts

    def of_tokens(self, family: str, field: int, counts: Array) -> tuple[Array, Array]:
        """P(token|ham) and P(token|spam). They are equal for a token never seen, which so says nothing."""
        totals = self._totals[family]
        shares, sizes, seen = [], [], np.zeros(len(counts))
        for label in (0, 1):
            own, other = 2 * field + label, 2 * (1 - field) + label
            # A field borrows from the other field, up to as many tokens as its own larger class has.
            borrowed = min(1, max(totals[2 * field], totals[2 * field + 1]) / max(totals[other], 1))
            sizes.append(max(totals[own] + borrowed * totals[other], 1))
            count = counts[:, own] + borrowed * counts[:, other]
            seen = seen + count
            shares.append(count / sizes[-1])
        return toward_neutral(shares[0], shares[1], seen)

    def on_site(self, words: Array, sites: Sequence[str], text: Array, network: Array) -> Array:
        """P(word|ham) on each text's own site, pulled toward the network's."""
        keys = site_word_keys(words, name_keys([f"site:{site}" for site in sites])[text])
        found = self.counts("site word", keys)
        counts = found[:, 0] + found[:, 2]
        totals = self.named("total", [f"site:{site}" for site in sites]).sum(1)[text]
        shares = np.where(totals < USUAL_FROM, network, m_estimate(counts, totals, SITE_SMOOTHING, network))
        return np.where(totals < UNUSUAL_FROM, np.maximum(shares, network), shares)
