"""What the model's tables say of the tokens in a view."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from sdml.model.counts.likelihoods import KNOWN_FROM, Likelihoods
from sdml.model.counts.tables import Table
from sdml.model.views.view import ByEntry, ByText, ByToken, View
from sdml.text.words import Array

# The share of a text's words that ordinary posts use is under the first of these in another language, and
# over the second in the corpus's own.
FOREIGN_SHARE, FAMILIAR_SHARE = 0.4, 0.7
# A short text is presumed to have this many more such words, or a few product names would make it foreign.
# With none, the starter made 3% more errors.
PRESUMED_KNOWN = 3


class Wording:
    def __init__(
        self,
        name: str,
        view: View,
        likelihoods: Likelihoods,
        tables: Mapping[str, Table],
        sites: Sequence[str],
    ) -> None:
        self.name, self.view = name, view
        self._likelihoods, self._tables, self._sites = likelihoods, tables, sites
        self._ratios: dict[str, Array] = {}

    @cached_property
    def token_corrections(self) -> ByToken:
        return self.view.look_up(self._tables, self.name)

    @cached_property
    def corrections(self) -> ByEntry:
        return self.view.entries(self.token_corrections)

    @cached_property
    def chosen(self) -> Array:
        """1 for the text that stands for its post, which is its most spam-like one, and 0 for any others."""
        owners = self.view.owners
        if (owners[1:] > owners[:-1]).all():
            return np.ones(len(owners))
        order = np.lexsort((-self.view.sums(self.corrections, self.view.scales), owners))
        chosen = np.zeros(len(owners))
        chosen[order[np.diff(owners[order], prepend=-1) > 0]] = 1
        return chosen

    @cached_property
    def scales(self) -> ByText:
        return {family: each * self.chosen for family, each in self.view.scales.items()}

    def ratios(self, family: str) -> Array:
        """Each word's, or pair's, log(P(w|spam) / P(w|ham))."""
        if family not in self._ratios:
            ham, spam = self._word_shares if family == "word" else self._shares(family, self._counts(family))
            self._ratios[family] = np.log(spam / ham)
        return self._ratios[family]

    @property
    def in_ham(self) -> Array:
        """Each word's P(w|ham)."""
        return self._word_shares[0]

    @cached_property
    def rarer_here(self) -> Array:
        """For each word of each text, the log of its share of the network's ham over that of its site's."""
        found = self.view.found["word"]
        network, sites = (
            self.in_ham.take(found.token),
            [self._sites[post] for post in self.view.owners.tolist()],
        )
        rarer: Array = np.log(
            network / self._likelihoods.on_site(found.keys.take(found.token), sites, found.text, network)
        )
        return rarer

    @cached_property
    def familiarity(self) -> Array:
        """For each post, from 0 if ordinary posts hardly use its words, as in another language, to 1."""
        counts = self._word_counts
        known = self.view.sums(self.view.entries({"word": counts[:, 0] + counts[:, 2] >= KNOWN_FROM}))
        share = (known + PRESUMED_KNOWN) / (self.view.sizes + PRESUMED_KNOWN)
        # A small corpus knows few words in any language, so it cannot tell.
        share += self._likelihoods.usually_unknown
        return self.view.by_post(self.chosen * np.interp(share, (FOREIGN_SHARE, FAMILIAR_SHARE), (0, 1)))

    @cached_property
    def _word_counts(self) -> Array:
        return self._counts("word")

    @cached_property
    def _word_shares(self) -> tuple[Array, Array]:
        return self._shares("word", self._word_counts)

    def _counts(self, family: str) -> Array:
        return self._likelihoods.counts(family, self.view.found[family].keys)

    def _shares(self, family: str, counts: Array) -> tuple[Array, Array]:
        return self._likelihoods.of_tokens(family, self.view.field, counts)
