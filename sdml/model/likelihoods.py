"""From counts to likelihoods."""

from collections.abc import Sequence

import numpy as np

from sdml.model.bayes import m_estimate
from sdml.model.counts import Counts, site_word_keys
from sdml.model.measures import EDGES, REPUTATION_SHARES, bin_of
from sdml.model.tables import PLACE_BITS
from sdml.text.languages import LANGUAGES
from sdml.text.tokens import FAMILIES
from sdml.text.words import Array, name_keys

SMOOTHING = 0.5
# A field borrows at most this many titles' or bodies' worth of tokens from the other field.
BORROWED = [0.1, 1.0]
SITE_SMOOTHING = 1000
BIN_SMOOTHING = 200
# A language is familiar from this many ordinary texts on, or from this share of them.
FAMILIAR_TEXTS, FAMILIAR_SHARE = 500, 0.05
WELL_READ_TEXTS = 5000


class Likelihoods:
    """The likelihoods under a sum of counts, such as a model's and the verdicts given since."""

    def __init__(self, *layers: Counts) -> None:
        self.layers = layers
        self._totals = dict(zip(FAMILIES, self.named("total", list(FAMILIES)).astype(float), strict=True))
        self._bins = {name: self._bin_ratios(name) for name in EDGES}
        in_language = self.named("total", [f"language:{name}" for name in LANGUAGES])[:, ::2].sum(1)
        self.well_read = in_language.sum() >= WELL_READ_TEXTS
        self.familiar = in_language >= min(FAMILIAR_TEXTS, FAMILIAR_SHARE * in_language.sum())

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
        shares, sizes, seen = [], [], 0
        for label in (0, 1):
            own, other = 2 * field + label, 2 * (1 - field) + label
            borrowed = min(
                1, BORROWED[field] * max(totals[2 * field], totals[2 * field + 1]) / max(totals[other], 1)
            )
            sizes.append(max(totals[own] + borrowed * totals[other], 1))
            count = counts[:, own] + borrowed * counts[:, other]
            seen = seen + count
            shares.append(count / sizes[-1])
        ham, spam = shares
        floor = (ham + spam + 1e-12) / 2 * SMOOTHING / (seen + 1e-6)
        return ham + floor, spam + floor

    def on_site(self, words: Array, sites: Sequence[str], text: Array, network: Array) -> Array:
        """P(word|ham) on each text's own site, pulled toward the network's."""
        keys = site_word_keys(words, name_keys([f"site:{site}" for site in sites])[text])
        found = self.counts("site word", keys)
        counts = found[:, 0] + found[:, 2]
        totals = self.words_on(sites)[text]
        share: Array = m_estimate(counts, totals, SITE_SMOOTHING, network)
        return share

    def words_on(self, sites: Sequence[str]) -> Array:
        """How many words of each site's ham have been counted."""
        totals: Array = self.named("total", [f"site:{site}" for site in sites]).sum(1)
        return totals

    def of_measure(self, name: str, values: Array) -> Array:
        """The log-likelihood ratio of each value's bin. A missing value is no evidence."""
        return np.where(np.isnan(values), 0, self._bins[name][bin_of(name, values)])

    def _bin_ratios(self, name: str) -> Array:
        counts = self.named("total", [f"{name}:{each}" for each in range(len(EDGES[name]) + 1)])
        counts = counts[:, :2] + counts[:, 2:]
        pooled = m_estimate(counts.sum(1), counts.sum(), len(counts), 1 / len(counts))[:, None]
        expected = REPUTATION_SHARES if name == "reputation" else pooled
        shares = m_estimate(counts, counts.sum(0), BIN_SMOOTHING, expected)
        ratios: Array = np.log(shares[:, 1] / shares[:, 0])
        return ratios
