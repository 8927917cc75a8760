"""The entries that hit a post, and the clues that they give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import log

from sdml.lists.entries import ACTIONS, LabelledHits, ListEntry
from sdml.lists.imported import IMPORTED_LISTS, weight_of
from sdml.lists.matching.time_limits import TimeLimits
from sdml.model.score import Clue
from sdml.text.reading import Reading
from sdml.text.words import Array
lazy from sdml.lists.matching.index import EntryIndex
lazy from sdml.lists.matching.subject import Subject

# Log odds that an operator's word moves a post by, and that it leaves the post at, at the least.
SHIFT = 5.0
CERTAIN = 3.0
# How far inside `unsure` a watch leaves a post.
WATCH_MARGIN = 0.1
_PAST_TENSE = {"block": "blocked", "watch": "watched", "allow": "allowed"}
# A dataclass evaluates its annotations, which would import the index. It does not look inside an alias.
type Indexes = tuple[EntryIndex, ...]


@dataclass(frozen=True)
class Lists:
    """With no entries it imports no matching library, which keeps a short command short."""

    indexes: Indexes = ()
    labelled: Mapping[int, LabelledHits] = field(default_factory=dict)  # by the entry's id
    unsure_from: float = 0.5
    limits: TimeLimits = field(default_factory=TimeLimits)

    @classmethod
    def of(cls, entries: Iterable[ListEntry], limits: TimeLimits | None = None) -> Lists:
        return cls((EntryIndex(list(entries)),), limits=limits or TimeLimits())

    @cached_property
    def allowed_contacts(self) -> frozenset[str]:
        """What is allowed on every site, in the form of `Reading.contacts`."""
        allowed = (entry for index in self.indexes for entry in index.allowed if not entry.site)
        return frozenset(
            f"{'phone' if entry.kind == 'number' else entry.kind}:{entry.key}" for entry in allowed
        )

    def matching(self, reading: Reading) -> list[ListEntry]:
        if not self.indexes:
            return []
        subject = Subject(reading)
        candidates = chain.from_iterable(index.candidates(subject) for index in self.indexes)
        return list(self.limits.hits(subject, candidates))

    def weight(self, entry: ListEntry) -> float:
        """What an imported entry counts for now."""
        return weight_of(entry.source, self.labelled.get(entry.id, LabelledHits()))

    def clues(self, readings: Sequence[Reading], odds: Array) -> Iterator[tuple[int, Clue]]:
        for index, reading in enumerate(readings if self.indexes else ()):
            if not (hits := self.matching(reading)):
                continue
            now = float(odds[index])
            for clue in self._evidence(hits):
                now += clue.weight
                yield index, clue
            if entry := _deciding([hit for hit in hits if not hit.source]):
                kind = f"{_PAST_TENSE[entry.action]} {entry.kind}"
                yield index, Clue(kind, entry.value, self._shift(entry, now))

    def _evidence(self, hits: list[ListEntry]) -> Iterator[Clue]:
        """Each imported list counts once, by its weightiest entry: one advert often hits several."""
        for source, rules in IMPORTED_LISTS.items():
            if best := max((hit for hit in hits if hit.source == source), key=self.weight, default=None):
                yield Clue(rules.clue, best.value, self.weight(best))

    def _shift(self, entry: ListEntry, now: float) -> float:
        if entry.action == "block":
            return max(SHIFT, CERTAIN - now)
        if entry.action == "watch":
            unsure = min(log(self.unsure_from / (1 - self.unsure_from)) + WATCH_MARGIN, 0)
            return max(unsure - now, 0.0)
        # A spammer can paste an allowed domain or phrase too, so those help but do not settle it.
        return min(-SHIFT, -CERTAIN - now) if entry.kind == "author" else -SHIFT


def _deciding(hits: list[ListEntry]) -> ListEntry | None:
    """The one of the operators' entries that counts. One for this site replaces the same for every site."""
    local = {(hit.kind, hit.key) for hit in hits if hit.site}
    standing = (hit for hit in hits if hit.site or (hit.kind, hit.key) not in local)

    def rank(hit: ListEntry) -> tuple[bool, int]:
        return hit.kind != "author" or hit.action == "watch", ACTIONS.index(hit.action)

    return min(standing, key=rank, default=None)
