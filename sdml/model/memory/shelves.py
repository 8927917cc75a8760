"""The entries of the memory, indexed by their wording, contacts and authors."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sdml.model.memory.entries import HAM, SPAM, TAKEN_BACK, Entries, Judged
from sdml.text.copies.index import Index, Matches
from sdml.text.words import Array, name_keys

MOST_REMEMBERED = 100_000
# A label rebuilds only the index of the newest labels. When they are this many, they join the rest.
MOST_NEW = 2000


class LabelCounts(NamedTuple):
    """The labels on the posts that have some contact or author."""

    spam: int = 0
    ham: int = 0
    established_ham: int = 0  # among `ham`
    last_spam: int = -1  # its row


class Shelf:
    """Entries and their indexes. It never changes."""

    def __init__(self, entries: Entries) -> None:
        self.entries, self.index = entries, Index(entries.sketches)
        order = np.argsort(entries.names)
        self._names, self._name_rows = entries.names[order], entries.name_rows()[order]

    def holders(self, keys: Array) -> tuple[Array, Array]:
        """Pairs of a position among the keys of some names, and a row that has that name."""
        ends = np.searchsorted(self._names, keys, "right")
        counts = ends - np.searchsorted(self._names, keys)
        places = np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())
        return np.repeat(np.arange(len(keys)), counts), self._name_rows[places]


class Shelves:
    """The corpus's recent spam, the older labels and the newest ones, with their rows numbered through."""

    def __init__(self, corpus: Shelf | None = None, older: Shelf | None = None, new: Shelf | None = None):
        self._corpus, self._older, self._new = corpus, older, new
        self._shelves = [shelf for shelf in (corpus, older, new) if shelf]
        self._starts = np.cumsum([0, *(len(shelf.entries) for shelf in self._shelves)])
        self.in_corpus = in_corpus = len(corpus.entries) if corpus else 0
        self.has_labels = bool(older or new)
        if not self._shelves:
            return
        keys, self.labels, self._established = (
            np.concatenate([getattr(shelf.entries, column) for shelf in self._shelves])
            for column in ("keys", "labels", "established")
        )
        given = self.labels[in_corpus:]
        given[~_last_of_each(keys[in_corpus:])] = TAKEN_BACK
        self.labels[:in_corpus][np.isin(keys[:in_corpus], keys[in_corpus:][given != TAKEN_BACK])] = TAKEN_BACK
        # How many later posts have the same label. The order of a corpus may mean nothing.
        self.ages = np.full(len(keys), in_corpus)
        for label in (SPAM, HAM):
            rows = in_corpus + np.flatnonzero(given == label)
            self.ages[rows] = np.arange(len(rows))[::-1]

    def __bool__(self) -> bool:
        return bool(self._shelves)

    def with_corpus(self, entries: Entries | None) -> Shelves:
        return Shelves(_shelf(entries), self._older, self._new)

    def with_labels(self, entries: Entries) -> Shelves:
        new = Entries.joined([self._new.entries, entries]) if self._new else entries
        if len(new) <= MOST_NEW:
            return Shelves(self._corpus, self._older, _shelf(new))
        every = Entries.joined([self._older.entries, new]) if self._older else new
        kept = _last_of_each(every.keys) & (every.labels != TAKEN_BACK)
        every = every.where(kept & (kept[::-1].cumsum()[::-1] <= MOST_REMEMBERED))
        return Shelves(self._corpus, _shelf(every))

    def near(self, sketches: Array) -> Matches:
        """Each sketch with the rows that are like it and stand as spam or ham."""
        parts = [shelf.index.near(sketches) for shelf in self._shelves]
        numbered = [
            part._replace(found=part.found + start)
            for part, start in zip(parts, self._starts[:-1], strict=True)
        ]
        matches = Matches(*map(np.concatenate, zip(*numbered, strict=True)))
        return matches.where(self.labels[matches.found] >= HAM)

    def tallies(self, wanted: Collection[str]) -> dict[str, LabelCounts]:
        """For those of these contacts and authors that some judged post has."""
        if not (self._shelves and wanted):
            return {}
        names: Sequence[str] = list(wanted)
        keys = name_keys(names)
        found = [shelf.holders(keys) for shelf in self._shelves]
        name = np.concatenate([positions for positions, _ in found])
        rows = np.concatenate(
            [some + start for (_, some), start in zip(found, self._starts[:-1], strict=True)]
        )
        spam, ham = self.labels[rows] == SPAM, self.labels[rows] == HAM
        counts = [
            np.bincount(name[some], minlength=len(names))
            for some in (spam, ham, ham & self._established[rows])
        ]
        last_spam = np.full(len(names), -1)
        np.maximum.at(last_spam, name[spam], rows[spam])
        judged = np.flatnonzero(counts[0] + counts[1])
        table = np.column_stack([*counts, last_spam])[judged].tolist()
        return {names[each]: LabelCounts(*row) for each, row in zip(judged.tolist(), table, strict=True)}

    def judged(self, row: int) -> Judged:
        shelf = int(self._starts.searchsorted(row, "right")) - 1
        return self._shelves[shelf].entries.judged(row - self._starts.item(shelf))


def _shelf(entries: Entries | None) -> Shelf | None:
    return Shelf(entries) if entries else None


def _last_of_each(keys: Array) -> Array:
    last = np.zeros(len(keys), bool)
    last[len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]] = True
    return last
