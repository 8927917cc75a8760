"""Finding, among many entries, the few that could hit a post."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from sdml.lists.entries import ListEntry
from sdml.lists.needles import leading
from sdml.lists.subject import Subject, family

# A shorter needle is in most posts. A longer one only makes the automaton slower to build.
SHORTEST_NEEDLE, LONGEST_NEEDLE = 3, 12


class EntryIndex:
    """An Aho-Corasick automaton of needles for each family of entries. It never changes once it is built."""

    def __init__(self, entries: Sequence[ListEntry]) -> None:
        self.entries = entries
        self.allowed = [entry for entry in entries if entry.action == "allow"]
        self._always: list[ListEntry] = []
        families: dict[str, tuple[list[bytes], list[int]]] = defaultdict(lambda: ([], []))
        for position, entry in enumerate(entries):
            group = [needle.encode()[:LONGEST_NEEDLE] for needle in leading(entry.needles)]
            if min(map(len, group), default=0) < SHORTEST_NEEDLE:
                self._always.append(entry)
            else:
                needles, owners = families[family(entry)]
                needles += group
                owners += [position] * len(group)
        self._automata = {
            name: (BytesAhoCorasick(needles, implementation=Implementation.ContiguousNFA), owners)
            for name, (needles, owners) in families.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Where worker processes are not forked, each builds automata of its own."""
        return EntryIndex, (self.entries,)

    def candidates(self, subject: Subject) -> Iterator[ListEntry]:
        yield from filter(subject.concerns, self._always)
        for name, (automaton, owners) in self._automata.items():
            if found := automaton.find_matches_as_indexes(subject.haystack(name).encode(), overlapping=True):
                positions = sorted({owners[needle] for needle, _, _ in found})
                yield from filter(subject.concerns, map(self.entries.__getitem__, positions))
