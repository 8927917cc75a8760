"""Finding waves that nobody has labelled yet: one text or obscure contact from several new accounts. Pure."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sdml.clock import HOUR
from sdml.model.memory.adviser import WaveMember
from sdml.model.memory.entries import authors
from sdml.review.waves import Fingerprint, Rare, group_fingerprints, sketches_of
from sdml.store.state.memory.recent import RecentPost
from sdml.text.copies.index import Index
from sdml.text.copies.minhash import COPY
from sdml.text.words import Array

# One person who cross-posts is one account, and two newcomers can share a homework question.
FEWEST_ACCOUNTS = 3
SECONDS = 6 * HOUR


class Newcomer(NamedTuple):
    """A post by an author who is not established."""

    seq: int
    key: str
    text_hash: str
    account: str
    posted_at: float
    scored_at: float
    fingerprint: Fingerprint
    raised: bool = False


class Newcomers:
    """Their posts of the last hours."""

    def __init__(self) -> None:
        self._posts: dict[int, Newcomer] = {}
        self._unexamined: set[int] = set()

    def add(self, arrivals: Sequence[RecentPost], sketches: Array, now: float) -> None:
        for (position, post, text_hash, is_full, _, contacts), sketch in zip(arrivals, sketches, strict=True):
            self._posts.pop(position.seq, None)
            if is_full and not post.by_established_author and position.scored_at > now - SECONDS:
                account = [*authors(post), post.author or post.key][0]
                posted_at = post.created_at.timestamp() if post.created_at else position.scored_at
                marks = Fingerprint(contacts, sketch.copy())
                self._posts[position.seq] = Newcomer(
                    position.seq, post.key, text_hash, account, posted_at, position.scored_at, marks
                )
                self._unexamined.add(position.seq)

    def in_waves(self, rare: Rare, now: float) -> list[tuple[Newcomer, WaveMember]]:
        """The members of waves that have not been raised yet."""
        if not self._unexamined:
            return []
        self._posts = {seq: each for seq, each in self._posts.items() if abs(now - each.scored_at) < SECONDS}
        posts = list(self._posts.values())
        if not self._has_news(posts, rare):
            return []
        return [
            (each, WaveMember(each.text_hash, _shared(each, contacts)))
            for members, contacts in group_fingerprints([each.fingerprint for each in posts], rare)
            if len(members) >= FEWEST_ACCOUNTS
            for each in _crowded(_without_the_original([posts[member] for member in members], rare))
            if not each.raised
        ]

    def note_raised(self, posts: Iterable[Newcomer]) -> None:
        """Until this is called, `in_waves` finds the same again, so a failure to store them loses nothing."""
        self._posts.update((each.seq, each._replace(raised=True)) for each in posts)
        self._unexamined.clear()

    def _has_news(self, posts: list[Newcomer], rare: Rare) -> bool:
        """Whether a new post is tied to any other. That is seldom so, and far quicker than grouping."""
        new = [each.fingerprint for each in posts if each.seq in self._unexamined]
        wanted = {contact for each in new for contact in each.contacts}
        holders = Counter(contact for each in posts for contact in each.fingerprint.contacts & wanted)
        if rare([contact for contact, count in holders.items() if count > 1]):
            return True
        near = Index(sketches_of(new)).near(sketches_of([each.fingerprint for each in posts]))
        return int((near.overlap >= COPY).sum()) > len(new)  # each is a copy of itself


def _shared(post: Newcomer, of_wave: list[str]) -> str:
    return min(post.fingerprint.contacts.intersection(of_wave), default="").partition(":")[2]


def _without_the_original(posts: list[Newcomer], rare: Rare) -> list[Newcomer]:
    """In order of posting. If the first alone advertises nothing, the others have copied an honest post."""
    first, *later = in_order = sorted(posts, key=lambda each: each.posted_at)
    adverts = set(rare({contact for each in later for contact in each.fingerprint.contacts}))
    if all(each.fingerprint.contacts & adverts for each in later) and not rare(first.fingerprint.contacts):
        return later
    return in_order


def _crowded(posts: list[Newcomer]) -> list[Newcomer]:
    """Those that were posted within `SECONDS` of enough other accounts' posts. Old posts get scanned too."""
    within: deque[Newcomer] = deque()
    accounts: Counter[str] = Counter()
    waiting: deque[Newcomer] = deque()
    found: list[Newcomer] = []
    for each in posts:
        within.append(each)
        waiting.append(each)
        accounts[each.account] += 1
        while within[0].posted_at < each.posted_at - SECONDS:
            accounts -= Counter([within.popleft().account])
        if len(accounts) >= FEWEST_ACCOUNTS:
            found += (other for other in waiting if other.posted_at >= within[0].posted_at)
            waiting.clear()
    return found
