"""The clues that judged posts give about a new one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sdml.model.memory.contacts import Contacts, Record
from sdml.model.memory.entries import Judged, authors
from sdml.model.memory.shelves import Tally
from sdml.model.memory.weights import AUTHOR, CERTAIN, HINT, WAVE
from sdml.model.memory.wording import Neighbour, adds_an_advert, lacks_the_advert, lead, neighbours, outranks
from sdml.model.score import Clue
from sdml.text.copies.minhash import sketch
from sdml.text.reading import Reading
from sdml.text.words import Array

LIKE_SPAM, LIKE_HAM = "resembles the spam at", "resembles the false alarm at"
SAME_AUTHOR, IN_SPAM, IN_A_WAVE = (
    "same author as the spam at",
    "in confirmed spam",
    "wave of new accounts sharing",
)


def is_remembered(clue: Clue) -> bool:
    """Whether a clue is one that the memory gives for spam."""
    return clue.kind.endswith((LIKE_SPAM, SAME_AUTHOR, IN_SPAM, IN_A_WAVE))


class WaveMember(NamedTuple):
    text_hash: str
    shared: str  # with the rest of its wave


@dataclass(frozen=True)
class Memory:
    contacts: Contacts
    waves: Mapping[str, WaveMember]  # by `Post.key`
    queued: float  # log odds that are just enough to put a post in the queue

    def rare(self, contacts: Collection[str]) -> set[str]:
        """Those that a spammer could be advertising: not popular, allowed or known from honest posts."""
        return self.contacts.rare(contacts)

    def clues(self, readings: Sequence[Reading], odds: Array) -> Iterator[tuple[int, Clue]]:
        if not (self.contacts.shelves or self.waves):
            return
        batch = _Batch(self, readings)
        for index in batch.matched:
            so_far = odds.item(index)
            for kind, text, weight, least in batch.findings(index, so_far):
                if weight := weight if least is None else max(weight, least - so_far):
                    so_far += weight
                    yield index, Clue(kind, text, weight)


# A clue's kind, text and weight, and the log odds that it leaves the post at, at the least.
Finding = tuple[str, str, float, float | None]


class _Batch:
    """All that the memory holds about some posts, looked up at once."""

    def __init__(self, memory: Memory, readings: Sequence[Reading]) -> None:
        self._memory, self._readings, shelves = memory, readings, memory.contacts.shelves
        self._spam, self._ham = (
            neighbours(shelves, sketch([each.text for each in readings])) if shelves else ({}, {})
        )
        names = [[*each.title.contacts, *each.body.contacts, *authors(each.post)] for each in readings]
        tallies = shelves.tallies(set(chain.from_iterable(names)))
        self._tallies = {name: tally for name, tally in tallies.items() if tally.spam}
        contacts = {name for name in self._tallies if not name.startswith(("account:", "user:"))}
        self._records = memory.contacts.records(contacts)
        telling = self._tallies.keys() - contacts | self._records.keys()
        alike = [*self._spam.items(), *self._ham.items()]
        self._rare = memory.rare(
            {name for index, near in alike for name in near.judged.contacts | readings[index].contacts}
        )
        waves = memory.waves
        self.matched = sorted(
            {index for index, _ in alike}
            | {index for index, some in enumerate(names) if not telling.isdisjoint(some)}
            | {
                index
                for index, each in enumerate(readings if waves else ())
                if each.post.id and each.post.key in waves
            }
        )

    def findings(self, index: int, odds: float) -> Iterator[Finding]:
        reading = self._readings[index]
        post, spam, ham = Judged.of(reading), self._spam.get(index), self._ham.get(index)
        if ham and adds_an_advert(post, ham.judged, self._rare):
            ham = None
        copied = spam is not None and self._was_copied(post, spam)
        if ham and ham.is_copy and (copied or not spam or ham.votes > spam.votes):
            yield LIKE_HAM, ham.judged.name, min(-ham.weight, -CERTAIN - odds), None
            return
        if ham and not ham.is_copy:
            yield LIKE_HAM, ham.judged.name, -ham.weight, None
        if spam and not copied:
            yield LIKE_SPAM, spam.judged.name, spam.weight, CERTAIN if spam.is_copy else None
        elif spam and not spam.is_copy:
            yield LIKE_SPAM, spam.judged.name, min(spam.weight, HINT), None
        is_original = spam is not None and copied and lead(post, spam.judged) > 0
        yield from self._contact(post, spam.judged if spam and is_original else None)
        yield from self._author(post)
        if (
            member := self._memory.waves.get(reading.post.key)
        ) and member.text_hash == reading.post.text_hash:
            yield IN_A_WAVE, member.shared, WAVE, self._memory.queued

    def _was_copied(self, post: Judged, spam: Neighbour) -> bool:
        """Whether the wording that the two share may be honest, and only borrowed by the spam."""
        if lacks_the_advert(post, spam.judged, self._rare):
            return True
        return outranks(post, spam.judged) and not (spam.is_copy and post.contacts & self._rare)

    def _contact(self, post: Judged, copy: Judged | None) -> Iterator[Finding]:
        """`copy` is spam that copied this post, and with it the post's own links."""
        records: dict[str, Record] = {
            name: record._replace(spam=record.spam - (copy is not None and name in copy.contacts))
            for name in sorted(post.contacts & self._records.keys())
            if (record := self._records[name])
        }
        if tainted := [name for name, record in records.items() if record.tainted]:
            name = max(tainted, key=lambda name: records[name].weight)
            kind, _, value = name.partition(":")
            # An established author who names a spammer's domain is probably warning of it.
            weight, least = (HINT, None) if post.established else (records[name].weight, records[name].odds)
            yield f"{kind} {IN_SPAM}", value, weight, least

    def _author(self, post: Judged) -> Iterator[Finding]:
        tally = max((self._tallies.get(name, Tally()) for name in post.authors), default=Tally())
        if tally.spam and (name := self._memory.contacts.shelves.judged(tally.last_spam).name) != post.name:
            # Spam under an established name is mostly a stranger's edit.
            weight = (HINT if post.established else AUTHOR) * tally.spam / (tally.spam + tally.ham)
            suspect = Record(tally.spam, tally.ham).tainted and not post.established
            yield SAME_AUTHOR, name, weight, self._memory.queued if suspect else None
