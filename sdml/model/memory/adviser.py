"""The clues that judged posts give about a new one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from sdml.model.memory.contacts import Contacts, TrackRecord
from sdml.model.memory.entries import AUTHOR_KINDS, Judged, authors, disguised_words
from sdml.model.memory.shelves import LabelCounts
from sdml.model.memory.weights import AUTHOR, CERTAIN, HINT, ORIGINAL, WAVE
from sdml.model.memory.wording import Neighbour, adds_an_advert, lead, may_have_borrowed, neighbours
from sdml.model.score import Clue
from sdml.text.reading import Reading
from sdml.text.words import Array

LIKE_SPAM, LIKE_HAM, COPIED = "resembles the spam at", "resembles the false alarm at", "copied by the spam at"
SAME_AUTHOR, IN_SPAM, IN_A_WAVE = (
    "same author as the spam at",
    "in confirmed spam",
    "wave of new accounts",
)


def is_remembered(clue: Clue) -> bool:
    """Whether a clue is one that the memory gives for spam."""
    return any(part in clue.kind for part in (LIKE_SPAM, SAME_AUTHOR, IN_SPAM, IN_A_WAVE))


class WaveMember(NamedTuple):
    text_hash: str
    shared: str  # the contact that it shares with its wave, or nothing if it shares its wording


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
        batch = _Batch(self, readings, odds)
        for index in batch.matched():
            so_far = odds.item(index)
            for kind, text, weight, least in batch.findings(index, so_far):
                if weight := weight if least is None else max(weight, least - so_far):
                    so_far += weight
                    yield index, Clue(kind, text, weight)


class _Finding(NamedTuple):
    kind: str
    text: str
    weight: float
    least: float | None = None  # the weight grows until the post's log odds reach this


class _Batch:
    """All that the memory holds about some posts, looked up at once."""

    def __init__(self, memory: Memory, readings: Sequence[Reading], odds: Array) -> None:
        self._memory, self._readings, shelves = memory, readings, memory.contacts.shelves
        self._spam, self._ham = neighbours(shelves, readings, odds)
        self._names = [
            (*each.title.contacts, *each.body.contacts, *authors(each.post), *disguised_words(each))
            for each in readings
        ]
        tallies = shelves.tallies(set(chain.from_iterable(self._names)))
        in_spam = {name: tally for name, tally in tallies.items() if tally.spam}
        self._spammers = {name: tally for name, tally in in_spam.items() if name.startswith(AUTHOR_KINDS)}
        self._records = memory.contacts.records(in_spam.keys() - self._spammers.keys())
        alike = [*self._spam.items(), *self._ham.items()]
        self._rare = memory.rare(
            {name for index, near in alike for name in near.judged.contacts | readings[index].contacts}
        )

    def matched(self) -> list[int]:
        """The posts that are worth a closer look, which few are."""
        telling = self._spammers.keys() | self._records.keys()
        found = {index for index, names in enumerate(self._names) if not telling.isdisjoint(names)}
        if waves := self._memory.waves:
            found.update(
                at for at, each in enumerate(self._readings) if each.post.id and each.post.key in waves
            )
        return sorted(found.union(self._spam, self._ham))

    def findings(self, index: int, odds: float) -> Iterator[_Finding]:
        reading = self._readings[index]
        post, spam, ham = Judged.of(reading), self._spam.get(index), self._ham.get(index)
        # Spam that only borrowed this post's wording says nothing against it.
        borrower = spam if spam and may_have_borrowed(spam, post, self._rare) else None
        if ham and not adds_an_advert(post, ham.judged, self._rare):
            if not ham.is_copy:
                yield _Finding(LIKE_HAM, ham.judged.name, -ham.weight)
            elif borrower or not spam or ham.votes > spam.votes:
                yield _Finding(LIKE_HAM, ham.judged.name, min(-ham.weight, -CERTAIN - odds))
                return
        if spam and not borrower:
            yield _Finding(LIKE_SPAM, spam.judged.name, spam.weight, CERTAIN if spam.is_copy else None)
        ahead = lead(post, borrower.judged) if borrower else 0
        tainted = list(self._contact(post, self._names[index], borrower if ahead > 0 else None))
        if borrower and borrower.is_copy and ahead >= 0 and not tainted:
            # Its copies have put its words in the counts as spam. With no date, it could be a bare repost.
            yield _Finding(COPIED, borrower.judged.name, min(0, -CERTAIN - odds) if ahead else -ORIGINAL)
        yield from tainted
        yield from self._author(post)
        member = self._memory.waves.get(reading.post.key)
        if member and member.text_hash == reading.post.text_hash:
            kind = f"{IN_A_WAVE} {'sharing' if member.shared else 'with nearly the same text'}"
            yield _Finding(kind, member.shared, WAVE, self._memory.queued)

    def _contact(
        self, post: Judged, names: Collection[str], borrower: Neighbour | None
    ) -> Iterator[_Finding]:
        """Spam that copied this post also copied its links and odd words, which says nothing against them."""
        words = set(names) - post.contacts
        copied = dict.fromkeys(borrower.judged.contacts | words, borrower.matches) if borrower else {}
        records = {
            name: TrackRecord(self._records[name].spam - copied.get(name, 0), self._records[name].ham)
            for name in sorted(self._records.keys() & names)
        }
        if tainted := [name for name, record in records.items() if record.tainted]:
            name = max(tainted, key=lambda name: records[name].weight)
            kind, _, value = name.partition(":")
            # An established author who names a spammer's domain is probably warning of it.
            weight, least = (HINT, None) if post.established else (records[name].weight, records[name].odds)
            yield _Finding(f"{kind} {IN_SPAM}", value, weight, least)

    def _author(self, post: Judged) -> Iterator[_Finding]:
        tally = max((self._spammers.get(name, LabelCounts()) for name in post.authors), default=LabelCounts())
        if tally.spam and (name := self._memory.contacts.shelves.judged(tally.last_spam).name) != post.name:
            # Spam under an established name is mostly a stranger's edit.
            weight = (HINT if post.established else AUTHOR) * tally.spam / (tally.spam + tally.ham)
            suspect = TrackRecord(tally.spam, tally.ham).tainted and not post.established
            yield _Finding(SAME_AUTHOR, name, weight, self._memory.queued if suspect else None)
