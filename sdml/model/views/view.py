"""Some texts of a batch of posts as tokens, and the way from a sum back to the words behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdml.model.counts.tables import Distinct, Table, distinct, run_sums
from sdml.model.features.feature import Evidence, Owned, Unnamed
from sdml.text.reading import BODY, Reading
from sdml.text.tokens import Families, Tokens
from sdml.text.words import Array, Words

LONGEST_CLUE = 60
USUAL_TOKENS = 30  # sums are scaled to a text of about this size
ByToken = Mapping[str, Array]  # by family: a value for each different token
ByText = Mapping[str, Array]  # by family: a value for each text
ByEntry = Mapping[str, Array]  # by family: a value for each token of each text


class View:
    """Each text is from a `field` of the post at its place in `owners`. A token counts once in a text.

    Only tokens within the first `lengths` characters of their texts count, if those are given. In `scales`,
    each text's size is first moved toward the usual one by the share `shrinkage`.
    """

    def __init__(
        self,
        texts: Sequence[str],
        owners: Sequence[int] | Array,
        readings: Sequence[Reading],
        families: Families,
        lengths: Sequence[int] = (),
        field: int = BODY,
        shrinkage: float = 0,
    ) -> None:
        self.owners, self.readings, self.field = np.array(owners, int), readings, field
        self.texts, self._families, self._lengths, self._shrinkage = texts, families, lengths, shrinkage

    @cached_property
    def words(self) -> Words:
        return Words(self.texts)

    @cached_property
    def tokens(self) -> dict[str, Tokens]:
        return {family: tokenize(self.words) for family, tokenize in self._families.items()}

    @cached_property
    def found(self) -> dict[str, Distinct]:
        found = {family: distinct(tokens.keys, tokens.text) for family, tokens in self.tokens.items()}
        if not self._lengths:
            return found
        counted = self.words.starts <= (self.words.borders[:-1] + self._lengths).take(self.words.text)
        return {family: _among(each, counted) for family, each in found.items()}

    @cached_property
    def sizes(self) -> Array:
        """How many different words each text has."""
        return np.diff(self._borders["word"])

    @cached_property
    def scales(self) -> ByText:
        """Sums of tokens are multiplied by these, so that texts of all lengths compare."""
        sizes = {family: np.diff(borders) for family, borders in self._borders.items()}
        return {
            family: np.sqrt(USUAL_TOKENS / (size + self._shrinkage * (USUAL_TOKENS - size) + 10))
            for family, size in sizes.items()
        }

    @cached_property
    def _borders(self) -> dict[str, Array]:
        edges = np.arange(len(self.owners) + 1)
        return {family: np.searchsorted(found.text, edges) for family, found in self.found.items()}

    def look_up(self, tables: Mapping[str, Table], name: str) -> ByToken:
        named = {family: tables.get(f"{name} {family}") for family in self.found}
        return {family: table.get(self.found[family].keys) for family, table in named.items() if table}

    def entries(self, values: ByToken) -> ByEntry:
        return {family: each.take(self.found[family].token) for family, each in values.items()}

    def sums(self, entries: ByEntry, scales: ByText | None = None) -> Array:
        """For each text."""
        sums = np.zeros(self.words.count)
        for family, each in entries.items():
            sums += run_sums(each, self._borders[family]) * (scales[family] if scales else 1)
        return sums

    def by_post(self, values: Array) -> Array:
        return np.bincount(self.owners, values, len(self.readings))

    def evidence(self, entries: ByEntry, scales: ByText, kind: str = "") -> Evidence:
        """The entries' sum in each post, with each text's times its scale."""

        def itemise(weights: Array) -> Unnamed:
            for family, values in entries.items():
                if (factors := weights[self.owners] * scales[family]).any():
                    yield _Naming(self, family, kind), values * factors.take(self.found[family].text)

        return Evidence(self.by_post(self.sums(entries, scales)), itemise=itemise)


@dataclass(frozen=True)
class _Naming:
    """Makes clues of the weights of a family's entries."""

    view: View
    family: str
    kind: str

    def __call__(self, weights: Array) -> Owned:
        """Pieces of spelling and shapes go to the word that they fall in, or follow."""
        view, family = self.view, self.family
        words, found = view.words, view.found[family]
        word = np.searchsorted(words.starts, view.tokens[family].position[found.place], "right") - 1
        word = np.maximum(word, words.firsts[found.text])
        in_a_word = word < words.firsts[found.text + 1]
        for post, rest in enumerate(view.by_post(view.sums({family: weights * ~in_a_word})).tolist()):
            if rest:
                reading = view.readings[post]
                written = one_line((reading.field(view.field).text or reading.text)[:LONGEST_CLUE])
                yield post, ("no words but", written), rest
        by_word = np.bincount(word[in_a_word], weights[in_a_word], len(words.keys))
        last = np.flatnonzero(by_word)
        first = np.maximum(last - (family == "pair"), words.firsts[words.text[last]])
        phrase, single = self.kind or "phrase", self.kind or "word"
        names = [
            (phrase, one_line(text)[:LONGEST_CLUE]) if paired else (single, text[:LONGEST_CLUE])
            for text, paired in zip(words.spell(first, last), (first < last).tolist(), strict=True)
        ]
        yield from zip(view.owners[words.text[last]].tolist(), names, by_word[last].tolist(), strict=True)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _among(found: Distinct, counted: Array) -> Distinct:
    place = found.place.compress(kept := counted.take(found.place))
    return found._replace(token=found.token.compress(kept), text=found.text.compress(kept), place=place)
