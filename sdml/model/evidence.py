"""The features of a batch of titles or bodies, before they are weighed against each other."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sdml.model.contact_evidence import weigh_contacts
from sdml.model.counts import WORD_FAMILIES, one_line
from sdml.model.likelihoods import Likelihoods
from sdml.model.measures import BODY_MEASURES, measure_bodies
from sdml.model.passages import MOST_CHARACTERS, worst_passages
from sdml.model.source import Lookup, Source, look_up, rarer_on_site
from sdml.model.stretches import cohesion, echoes, worst_stretches
from sdml.model.tables import Table
from sdml.text.abuse import insults, on_few_keys
from sdml.text.reading import BODY, Field
from sdml.text.tokens import FAMILIES
from sdml.text.words import Array, Words

Features = dict[str, Array]

# The view of each field in which shapes and spellings are read too.
SHORT_VIEWS = "title", "passage"
# A body with fewer known words may be gibberish, which only its spelling shows.
FEWEST_KNOWN_WORDS = 10


class Evidence:
    """A body is read as a whole and by its worst stretch. `read_closely` adds a title, or a body's passage.

    Each feature has one value a text.
    """

    def __init__(
        self,
        likelihoods: Likelihoods,
        tokens: dict[str, Table],
        field: int,
        fields: Sequence[Field],
        sites: Sequence[str],
    ) -> None:
        self.likelihoods, self._weights = likelihoods, tokens
        self.field, self.fields, self.sites = field, fields, sites
        self.contacts = weigh_contacts(likelihoods, fields)
        self.sources: list[Source] = []
        self.wording: Features = {}
        self.circumstances: Features = {name: np.zeros(len(fields)) for name in self.contacts}
        for name, found in self.contacts.items():
            self.circumstances[name][list(found)] = [seen.strength for seen in found.values()]
        self.circumstances["disguised letters"] = np.log1p(np.minimum([each.disguises for each in fields], 5))
        # The part of each text that its language is told from: the title, the stretch, and then the passage.
        self.excerpts = dict(
            enumerate(self._read_bodies() if field == BODY else [each.text for each in fields])
        )

    def read_closely(self, wanted: Array) -> None:
        if self.field == BODY:
            self.excerpts |= self._passages(wanted)
        short = Words(
            [one_line(self.excerpts[index]) if each else "" for index, each in enumerate(wanted.tolist())]
        )
        view = SHORT_VIEWS[self.field]
        for family in FAMILIES:
            source = Source(view, self._look_up(view, family, short))
            if family == "word":
                source.add_site_words(
                    rarer_on_site(self.likelihoods, source.lookup, self.sites, source.place)
                )
            self._add(source)
        self.circumstances["gibberish"] = self._gibberish()
        if self.field != BODY:
            self.circumstances["insult"] = insults(short)

    def wordy(self) -> Array:
        """Whether each body has enough known words to be judged by words alone."""
        whole = self.sources[0]
        enough: Array = whole.sizes * (1 - self.wording["body word unseen share"]) > FEWEST_KNOWN_WORDS - 0.5
        return enough

    def _add(self, source: Source) -> None:
        self.sources.append(source)
        for values, scales in source.channels.values():
            total = source.total(values)
            for name, scale in scales.items():
                self.wording[name] = self.wording.get(name, 0) + total * scale
        if source.family == "word":
            self.wording[f"{source.view} size"] = np.log1p(np.minimum(source.sizes, 300))

    def _look_up(self, view: str, family: str, words: Words) -> Lookup:
        return look_up(self.likelihoods, self.field, family, words, self._weights.get(f"{view} {family}"))

    def _read_bodies(self) -> list[str]:
        """Add the features of the whole and of the stretch, and return how each stretch starts."""
        whole = Words([each.text for each in self.fields])
        # Code can be the worst stretch, but is no part of the whole: pasting some in must excuse nothing.
        prose_ends = whole.borders[:-1] + [field.read_length for field in self.fields]
        prose = whole.starts <= prose_ends.take(whole.text)
        singles, pairs = (self._look_up("body", family, whole) for family in WORD_FAMILIES)
        own = singles.weights.take(singles.found.token_at) + pairs.weights.take(pairs.found.token_at)
        stretch, starts = worst_stretches(whole, own)
        rarer_here = np.zeros(len(prose))
        for lookup in singles, pairs:
            first, echo = (
                (prose | stretch) & ~lookup.found.repeat,
                (prose | stretch) & echoes(lookup.found, stretch),
            )
            body = Source("body", lookup, np.flatnonzero(prose & first))
            part = Source("stretch", lookup, np.flatnonzero(stretch & (first | echo)))
            if lookup is singles:
                places = np.flatnonzero(first | echo)
                rarer_here[places] = rarer_on_site(self.likelihoods, singles, self.sites, places)
                for source in body, part:
                    source.add_site_words(rarer_here.take(source.place))
                self.wording["stretch cohesion"] = -10 * cohesion(body, part, np.flatnonzero(echo))
            self._add(body)
            self._add(part)
        self._passages = partial(worst_passages, self.fields, singles, pairs, rarer_here, self.contacts)
        self.circumstances["insult"] = insults(whole)
        values = measure_bodies(self.fields, whole, singles.found)
        for name, value in zip(BODY_MEASURES, values.T, strict=True):
            self.circumstances[name] = self.likelihoods.of_measure(name, value)
        spans = zip(
            starts.tolist(), np.minimum(starts + MOST_CHARACTERS, whole.borders[1:]).tolist(), strict=True
        )
        return [whole.joined[start:end] for start, end in spans]

    def _gibberish(self) -> Array:
        """Whether each text is Latin letters that repeat a few pieces, or whose pieces were never seen."""
        spelling = self.sources[-1]
        pieces = np.bincount(spelling.lookup.tokens.text, minlength=len(self.fields))
        unseen = spelling.total(spelling.channels["unseen"].values)
        odd = (pieces >= 20) & ((spelling.sizes < 0.35 * pieces) | (unseen > 0.5 * spelling.sizes))
        odd |= on_few_keys(spelling.words)
        # In a small corpus most pieces are unseen, which says nothing.
        odd &= self.likelihoods.well_read
        if self.field == BODY:
            odd &= ~self.wordy()  # an honest post may well hold a key or a dump
        for index in np.flatnonzero(odd).tolist():
            text = self.fields[index].text
            read = min(len(text), MOST_CHARACTERS) <= pieces[index]
            odd[index] = (
                read and text.isascii() and sum(map(str.isalpha, text[:1000])) > 0.7 * len(text[:1000])
            )
        return odd.astype(float)
