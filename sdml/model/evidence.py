"""The features of a batch of titles or bodies, before they are weighed against each other."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sdml.model.contact_evidence import weigh_contacts
from sdml.model.counts import WORD_FAMILIES, one_line
from sdml.model.likelihoods import Likelihoods
from sdml.model.measures import BODY_MEASURES, measure_bodies
from sdml.model.passages import MOST_CHARACTERS, worst_passages
from sdml.model.source import Lookup, Source, look_up, rarer_on_site
from sdml.model.stretches import cohesion, entries_among, worst_stretches
from sdml.model.tables import Table
from sdml.text.abuse import insults
from sdml.text.reading import BODY, Field
from sdml.text.tokens import FAMILIES
from sdml.text.words import Array, Words

# In the choice of a body's worst passage: how much word pairs count, and how strongly a contact draws it.
PAIR_SHARE = 0.3
CONTACT_PULL = {"domain": 3, "phone": 10, "email": 3, "handle": 10}
# The view of each field in which shapes and spellings are read too.
SHORT_VIEWS = "title", "passage"


class Evidence:
    """A title is read once. A body is read as a whole, by its worst stretch and by its worst passage."""

    def __init__(
        self,
        likelihoods: Likelihoods,
        tokens: dict[str, Table],
        field: int,
        fields: Sequence[Field],
        sites: Sequence[str],
    ) -> None:
        self.likelihoods, self._weights = likelihoods, tokens
        self._field, self.fields, self.sites = field, fields, sites
        self.contacts = weigh_contacts(likelihoods, fields)
        self.sources: list[Source] = []
        # The features that are no sum over tokens.
        self.overall: dict[str, Array] = {}
        view = SHORT_VIEWS[field]
        self.short_texts = self._read_bodies() if field == BODY else [each.text for each in fields]
        short = Words([one_line(text) for text in self.short_texts])
        for family in FAMILIES:
            self.sources.append(source := Source(view, self._look_up(view, family, short)))
            if family == "word":
                source.add_site_words(rarer_on_site(likelihoods, source.lookup, sites))
        for source in self.sources:
            if source.family == "word":
                self.overall[f"{source.view} size"] = np.log1p(np.minimum(source.sizes, 300))

    def wording(self) -> dict[str, Array]:
        """The features of the words themselves, one value a text."""
        features: dict[str, Array] = defaultdict(lambda: np.zeros(len(self.fields)))
        for source in self.sources:
            for values, scales in source.channels.values():
                total = source.total(values)
                for name, scale in scales.items():
                    features[name] += total * scale
        return {**features, **self.overall}

    def circumstances(self) -> dict[str, Array]:
        """The features of contacts, disguises and measures, one value a text."""
        features = {name: np.zeros(len(self.fields)) for name in self.contacts}
        for name, found in self.contacts.items():
            features[name][list(found)] = [seen.strength for seen in found.values()]
        features["disguised letters"] = np.log1p(np.minimum([field.disguises for field in self.fields], 5))
        first = self.sources[0]
        features["insult"], features["gibberish"] = insults(first.words), self._gibberish()
        if self._field == BODY:
            different = np.bincount(first.lookup.found.text, minlength=len(self.fields))
            values = measure_bodies(self.fields, np.diff(first.words.firsts), different)
            for name, value in zip(BODY_MEASURES, values.T, strict=True):
                features[name] = self.likelihoods.of_measure(name, value)
        return features

    def _look_up(self, view: str, family: str, words: Words) -> Lookup:
        return look_up(self.likelihoods, self._field, family, words, self._weights.get(f"{view} {family}"))

    def _read_bodies(self) -> list[str]:
        """Add the sources of the whole and of the stretch, and return the passages."""
        whole = Words([each.text for each in self.fields])
        # Code can be the worst passage, but is no part of the rest: pasting some in must excuse nothing.
        prose_ends = whole.borders[:-1] + [field.read_length for field in self.fields]
        prose = whole.starts <= prose_ends.take(whole.text)
        singles, pairs = (self._look_up("body", family, whole) for family in WORD_FAMILIES)
        own = singles.weights.take(singles.found.token_at) + pairs.weights.take(pairs.found.token_at)
        stretch = worst_stretches(whole, own, prose_ends)
        rarer_here = rarer_on_site(self.likelihoods, singles, self.sites)
        for view, places in ("body", prose), ("stretch", stretch):
            for lookup in (singles, pairs):
                counted = np.flatnonzero(entries_among(lookup, places))
                self.sources.append(Source(view, lookup, counted))
                if lookup is singles:
                    self.sources[-1].add_site_words(rarer_here.take(counted))
        inside, outside = (entries_among(singles, places) for places in (stretch, prose & ~stretch))
        self.overall["stretch cohesion"] = -10 * cohesion(singles, inside, outside)
        return worst_passages(
            whole, self._by_word(singles, pairs, rarer_here * prose.take(singles.found.place))
        )

    def _by_word(self, singles: Lookup, pairs: Lookup, rarer_here: Array) -> Array:
        """Each word's evidence where it stands. A repeat can speak against spam, but not for it again."""
        words = singles.words
        total = np.zeros(len(words.keys))
        for lookup, share in (singles, 1), (pairs, PAIR_SHARE):
            here = np.minimum(lookup.ratios, 0).take(lookup.found.token_at)
            here[lookup.found.place] = lookup.ratios.take(lookup.found.token)
            total += share * here
        spam_like = singles.ratios.take(singles.found.token) > 0
        total[singles.found.place] += np.minimum(rarer_here, 0) * spam_like
        pulls = [
            (index, seen.place, pull * seen.strength)
            for kind, pull in CONTACT_PULL.items()
            for index, seen in self.contacts[f"unfamiliar {kind}"].items()
            if seen.place >= 0
        ]
        if pulls:
            text, place, strength = map(np.array, zip(*pulls, strict=True))
            word = np.searchsorted(words.ends, words.borders[text] + 1 + place, "right")
            np.add.at(total, np.minimum(word, words.firsts[text + 1] - 1), strength)
        return total

    def _gibberish(self) -> Array:
        """Whether each text is Latin letters that repeat a few pieces, or whose pieces were never seen."""
        spelling = self.sources[-1]
        pieces = np.bincount(spelling.lookup.tokens.text, minlength=len(self.fields))
        unseen = spelling.total(spelling.channels["unseen"].values)
        odd = (pieces >= 20) & ((spelling.sizes < 0.35 * pieces) | (unseen > 0.5 * spelling.sizes))
        # In a small corpus most pieces are unseen, which says nothing.
        odd &= self.likelihoods.well_read
        for index in np.flatnonzero(odd).tolist():
            # A long post may well hold a key or a dump, so its passage alone does not make it gibberish.
            text = self.fields[index].text
            read = min(len(text), MOST_CHARACTERS) <= pieces[index] and len(set(text.split())) <= 40
            odd[index] = (
                read and text.isascii() and sum(map(str.isalpha, text[:1000])) > 0.7 * len(text[:1000])
            )
        return odd.astype(float)
