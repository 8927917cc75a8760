"""The stored posts that an entry would hit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from sdml.lists.entries import ListEntry
from sdml.lists.matching.matcher import Lists
from sdml.lists.matching.time_limits import TimeLimits
from sdml.lists.matching.traces import could_hit
from sdml.post import Label, Post
from sdml.store import raw_posts
from sdml.store.corpus.labelled import decode_post
from sdml.store.database import Storage
from sdml.store.state.review import labels
from sdml.text.reading import read

# Of the scanned posts, and of each of the corpus's labels.
NEWEST_CHECKED = 100_000
# Reading a post takes a hundred times as long as ruling it out, so a group's count ends at either of these.
MOST_HITS, MOST_READ = 500, 1_500
# Spam is about one post in a hundred, so an entry that hits far more of the feed is hitting something else.
BROAD_SHARE, BROAD_HITS = 0.05, 10
GROUPS = {"spam": "spam", "ham": "not spam", None: "scanned, no label"}


class HitPost(NamedTuple):
    post: Post
    has_page: bool  # the review page knows it, which it does not a post of the corpus


@dataclass
class HitGroup:
    checked: int = 0
    read: int = 0
    hits: list[HitPost] = field(default_factory=list)

    @property
    def ended_early(self) -> bool:
        return len(self.hits) >= MOST_HITS or self.read >= MOST_READ


@dataclass
class Preview:
    entry: ListEntry
    groups: dict[str, HitGroup] = field(
        default_factory=lambda: {name: HitGroup() for name in GROUPS.values()}
    )
    cut_off: bool = False

    @property
    def warning(self) -> str:
        """Why the entry may be a mistake, if it may."""
        spam, ham, scanned = self.groups.values()
        wrong, known_as = (spam, "spam") if self.entry.action == "allow" else (ham, "legitimate")
        if self.cut_off:
            return "It takes too long on some posts, where it is cut off. Look for a repeat inside a repeat."
        if wrong.hits:
            share = f"{len(wrong.hits):,} of {wrong.checked:,} posts known to be {known_as}"
        elif len(scanned.hits) >= max(BROAD_HITS, BROAD_SHARE * scanned.checked):
            share = f"{len(scanned.hits):,} of {scanned.checked:,} scanned posts"
        else:
            return ""
        return f"It hits {share}. A narrower entry may serve better."


def preview(storage: Storage, entry: ListEntry) -> Preview:
    """Each post counts once: under a person's label if it has one, and otherwise under the corpus's."""
    result = Preview(entry)
    lists = Lists.of([entry], TimeLimits(lambda _: setattr(result, "cut_off", True)))
    worth_reading = could_hit(entry)
    done: set[str] = set()

    def check(
        label: Label | None, rows: Iterable[tuple[str, bytes]], load: Callable[[str, bytes], HitPost]
    ) -> None:
        group = result.groups[GROUPS[label]]
        for key, raw in () if group.ended_early else rows:
            if key in done:
                continue
            done.add(key)
            group.checked += 1
            if worth_reading(raw):
                group.read += 1
                if lists.matching(read((found := load(key, raw)).post)):
                    group.hits.append(found)
                if group.ended_early or result.cut_off:
                    break

    with storage.state.read() as state, storage.corpus.read() as corpus:
        standing = labels.standing(state)
        both: tuple[Label, ...] = ("spam", "ham")
        for label in both:
            judged = (
                (key, msgspec.json.encode(each.post))
                for key, each in reversed(standing.items())
                if each.label == label
            )
            check(label, judged, lambda _, raw: HitPost(post := decode_post(raw), post.link is not None))
        done.update(standing)
        for label in both:
            check(
                label,
                raw_posts.in_corpus(corpus, label, NEWEST_CHECKED),
                lambda _, raw: HitPost(decode_post(raw), False),
            )
        check(
            None,
            raw_posts.scanned_texts(state, NEWEST_CHECKED),
            lambda key, _: HitPost(raw_posts.scanned_post(state, key), True),
        )
    return result
