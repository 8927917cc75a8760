"""What an operator does, whether on the page or in a terminal."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import uuid4

from sdml.errors import SdmlError
from sdml.model.score import Score
from sdml.post import Post
from sdml.review.waves import group
from sdml.review.wording import counted
from sdml.settings import Settings
from sdml.sources.stackexchange.api import PostMissing, StackExchange
from sdml.sources.stackexchange.links import PostLink, is_on_network, parse_link
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.database import Storage, StorageError
from sdml.store.state.daemon.limiter import Limiter
from sdml.store.state.posts import scanned, search
from sdml.store.state.posts.search import Filter, ScannedPost, Standing
from sdml.store.state.review import decisions, labels
from sdml.store.state.review.decisions import Seen, Undone
from sdml.store.state.review.labels import Judgement, Labelling

# How many of the newest are in view. Unsure posts can outnumber flags, so they must not crowd them out.
IN_VIEW: dict[Standing, int] = {"spam": 100, "unsure": 30}
# Someone is waiting for the post, so a longer pause of the API's is an error.
PATIENCE_SECONDS = 15


class Labelled(NamedTuple):
    changed: bool
    earlier: Labelling | None  # the operators' label that stood before
    stored: Labelling | None  # their last word now; None if the post has never had a label


class LookUp(NamedTuple):
    item: ScannedPost
    failure: SdmlError | None = None  # why this is the stored copy, although the site was asked


@dataclass(frozen=True)
class Wave:
    """Posts that are decided together. Most waves are a single post."""

    members: list[ScannedPost]
    contacts: list[str]
    chosen: bool = False  # whether an operator has already ticked just these

    @property
    def keys(self) -> list[str]:
        return [item.post.key for item in self.members]

    def starts_ticked(self, item: ScannedPost) -> bool:
        # An established author who quotes a spammer's link may be reporting it.
        return self.chosen or len(self.members) == 1 or not item.post.by_established_author

    @property
    def lead(self) -> ScannedPost:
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

    def waiting(self, wanted: Filter, beyond: int = 0) -> list[ScannedPost]:
        """What waits for a label: flags, then unsure posts, each newest first."""
        with self.storage.state.read() as connection:
            return [
                item
                for each in wanted.standings
                for item in search.find(
                    connection, replace(wanted, standings=(each,)), IN_VIEW[each] + beyond
                )
            ]

    def queue(self, wanted: Filter) -> list[Wave]:
        return self.waves(self.waiting(wanted))

    def waves(self, items: Sequence[ScannedPost]) -> list[Wave]:
        groups = group([item.post for item in items], lambda contacts: self.model.memory().rare(contacts))
        return [Wave([items[position] for position in members], contacts) for members, contacts in groups]

    def explain(self, post: Post) -> Score:
        """The score of a text that is not stored."""
        [score] = self.model.get().score([post], explain=True)
        return score

    def stored(self, site: str, id: int) -> ScannedPost | None:
        with self.storage.state.read() as connection:
            return search.get(connection, site, id)

    def read(self, site: str, id: int) -> tuple[ScannedPost, Score] | None:
        """A stored post with its score by what is known now, which becomes the stored score too."""
        while item := self.stored(site, id):
            scans = flags.rescore(self.storage.state, self.model.get(), [item.post])
            with suppress(StorageError):  # a post can still be read when the disk is full
                flags.update(self.storage.state, scans, "check")
            item = self.stored(site, id)
            if item and scans and item.post == scans[0].post:
                return item, scans[0].score
        return None

    def post_link(self, text: str) -> PostLink | None:
        """The post that a text is a link to, if any. A spammer's site can have such addresses too."""
        with suppress(SdmlError):
            link = parse_link(text)
            if is_on_network(link.site) or self.stored(link.site, link.id):
                return link
        return None

    def look_up(self, address: str, *, afresh: bool = False) -> LookUp:
        """The post at an address, fetched and stored if it was never seen in full, or if `afresh`."""
        link = parse_link(address)
        known = self.stored(link.site, link.id)
        if known and known.stage == "full" and not afresh:
            return LookUp(known)
        if not (known or is_on_network(link.site)):
            raise SdmlError(f"{link.site} is not a site of the Stack Exchange network.")
        settings, failure = self.settings.stackexchange, None
        try:
            post = StackExchange(
                settings, Limiter(self.storage.state, settings, patience=PATIENCE_SECONDS)
            ).post(link)
        except SdmlError as error:
            # Spam is often deleted before it is judged, and what is stored is then all there is.
            if not known:
                raise
            failure = error
        else:
            flags.check(self.storage.state, self.model.get(), post)
        if failure is None or isinstance(failure, PostMissing):
            with self.storage.state.write() as connection:
                scanned.set_deleted(connection, link.site, [link.id], failure is not None)
        stored = self.stored(link.site, link.id)
        assert stored
        return LookUp(stored, failure)

    def decide(
        self,
        seen: Sequence[Seen],
        label: Judgement | None,
        *,
        who: str,
        action: str,
        trusted: bool = False,
        override: bool = False,
    ) -> list[Post]:
        """See `decisions.decide`."""
        with self.storage.state.write() as connection:
            return decisions.decide(
                connection, seen, label, who=who, action=action, trusted=trusted, override=override
            )

    def undo(self, action: str, *, who: str) -> Undone:
        with self.storage.state.write() as connection:
            return decisions.undo(connection, action, who=who)

    def label(
        self, post: Post, label: Judgement | None, *, who: str, trusted: bool = False, override: bool = False
    ) -> Labelled:
        """Label a stored post for someone who named it by its link, and so saw no label on it.

        They may change their own label. Someone else's raises `AlreadyDecided`, unless `override`.
        """
        with self.storage.state.write() as connection:
            last = labels.latest(connection, post.key)
            earlier = last if last and last.label else None
            free = override or not earlier or earlier.who == who or earlier.label == label
            changed = decisions.decide(
                connection,
                [Seen.of(post)],
                label,
                who=who,
                action=new_action(),
                trusted=trusted,
                override=free,
            )
            return Labelled(bool(changed), earlier, labels.latest(connection, post.key))


def new_action() -> str:
    return uuid4().hex
