"""What an operator does, whether on the page or in a terminal."""

import getpass
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.model.score import Score
from sdml.post import Post
from sdml.review.waves import group
from sdml.review.wording import counted
from sdml.settings import Settings
from sdml.sources.stackexchange.api import StackExchange
from sdml.sources.stackexchange.links import parse_link
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state import scanned, search, verdicts
from sdml.store.state.limiter import Limiter
from sdml.store.state.search import Filter, Item, Standing
from sdml.store.state.verdicts import Judgement
from sdml.text.contacts import contacts_of

# How many of the newest are in view. Unsure posts can outnumber flags, so they must not crowd them out.
IN_VIEW: dict[Standing, int] = {"spam": 100, "unsure": 30}


class TextChanged(SdmlError):
    """A verdict came for a text that the post no longer has."""


class Seen(NamedTuple):
    """The text of a post that an operator had before them."""

    site: str
    id: int
    text_hash: str

    @classmethod
    def of(cls, post: Post) -> "Seen":
        return cls(post.site or "", post.id or 0, post.text_hash)


@dataclass(frozen=True)
class Wave:
    """Posts that are decided together. Most waves are a single post."""

    members: list[Item]
    contacts: list[str]

    def starts_ticked(self, item: Item) -> bool:
        # An established author who quotes a spammer's link may be reporting it.
        return len(self.members) == 1 or not item.post.by_established_author

    @property
    def lead(self) -> Item:
        return next(filter(self.starts_ticked, self.members), self.members[0])

    @property
    def summary(self) -> str:
        sites = len({item.post.site for item in self.members})
        return f"{len(self.members)} posts on {counted(sites, 'site')}"

    @property
    def reason(self) -> str:
        shared = ", ".join(contact.partition(":")[2] for contact in self.contacts[:3])
        return f"sharing {shared}" if shared else "worded nearly alike"


@dataclass(frozen=True)
class Desk:
    settings: Settings
    storage: Storage
    model: CurrentModel

    def queue(self, wanted: Filter, beyond: int = 0) -> list[Wave]:
        """What waits for a verdict: flags, then unsure posts, each newest first."""
        items: list[Item] = []
        with self.storage.state.read() as connection:
            for standing in wanted.standings:
                items += search.find(
                    connection, replace(wanted, standings=(standing,)), IN_VIEW[standing] + beyond
                )
        return self.waves(items)

    def waves(self, items: Sequence[Item]) -> list[Wave]:
        groups = group(
            [item.post for item in items], lambda post: self.model.memory().rare(contacts_of(post))
        )
        return [Wave([items[position] for position in members], contacts) for members, contacts in groups]

    def explain(self, post: Post, stage: scanned.Stage = "full") -> Score:
        [score] = self.model.get().score([post], explain=True, preview=stage == "preview")
        return score

    def look_up(self, address: str, *, afresh: bool = False, or_stored: bool = True) -> Item:
        """The post at an address, fetched and stored if it was never seen in full, or if `afresh`."""
        link = parse_link(address)
        with self.storage.state.read() as connection:
            known = search.get(connection, link.site, link.id)
        if known and known.stage == "full" and not afresh:
            return known
        settings = self.settings.stackexchange
        try:
            post = StackExchange(settings, Limiter(self.storage.state, settings)).post(link)
        except SdmlError:
            # Spam is often deleted before it is judged, and what is stored is then all there is.
            if known and or_stored:
                return known
            raise
        score, now = self.explain(post), time.time()
        with self.storage.state.write() as connection:
            known = search.get(connection, link.site, link.id)
            if not known or known.post.text_hash != post.text_hash:
                flagged_at = (known and known.flagged_at) or (now if score.verdict == "spam" else None)
                scanned.record(connection, [scanned.Scan(post, score, "full", now, flagged_at)], now)
            stored = search.get(connection, *Seen.of(post)[:2])
        assert stored
        return stored

    def decide(self, texts: Sequence[Seen], label: Judgement | None, who: str) -> list[int]:
        """Record one verdict on all of these posts or on none. Returns the revisions that `undo` takes."""
        with self.storage.state.read() as connection:
            items = [search.get(connection, seen.site, seen.id) for seen in texts]
        posts = [item.post for item in items if item]
        if [Seen.of(post) for post in posts] != list(texts):
            raise TextChanged(
                "The text changed while you were reading, so nothing was recorded. Read it again."
            )
        contacts = {post: contacts_of(post) for post in posts}
        with self.storage.state.write() as connection:
            added = [
                verdicts.record(connection, post, label, who=who, contacts=contacts[post]) for post in posts
            ]
        return [revision for revision in added if revision]

    def undo(self, revisions: Sequence[int], who: str) -> list[Post]:
        with self.storage.state.write() as connection:
            return verdicts.undo(connection, revisions, who=who)


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user can have no name
        return "operator"
