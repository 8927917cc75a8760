"""Finding, among many entries, the few that could hit a post."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from sdml.lists.entries import ListEntry
from sdml.lists.matching.subject import Subject, family

# A shorter needle is in most posts. A longer one only makes the automaton slower to build.
SHORTEST_NEEDLE, LONGEST_NEEDLE = 3, 10


class EntryIndex:
    """An Aho-Corasick automaton of needles for each family of entries. It never changes once it is built."""

    def __init__(self, entries: Sequence[ListEntry]) -> None:
        self.entries = entries
        self.allowed = [entry for entry in entries if entry.action == "allow"]
        self._always: list[ListEntry] = []
        families: dict[str, tuple[list[bytes], list[int]]] = defaultdict(lambda: ([], []))
        for position, entry in enumerate(entries):
            group = entry.needles.encode().partition(b" ")[0].split(b"|")
            if len(group[0] if len(group) == 1 else min(group, key=len)) < SHORTEST_NEEDLE:
                self._always.append(entry)
                continue
            needles, owners = families[family(entry)]
            for needle in group:
                needles.append(needle[:LONGEST_NEEDLE])
                owners.append(position)
        self._automata = {
            name: (BytesAhoCorasick(needles, implementation=Implementation.ContiguousNFA), owners)
            for name, (needles, owners) in families.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Where worker processes are not forked, each builds automata of its own."""
        return EntryIndex, (self.entries,)

    def candidates(self, subject: Subject) -> Iterator[ListEntry]:
        yield from self._always
        for name, (automaton, owners) in self._automata.items():
            if found := automaton.find_matches_as_indexes(subject.haystack(name), overlapping=True):
                yield from map(self.entries.__getitem__, sorted({owners[needle] for needle, _, _ in found}))
