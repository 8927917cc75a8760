"""A post as the model sees it."""

from collections.abc import Iterable, Iterator

import msgspec

from sdml.post import Post
from sdml.text.contacts import find_contacts
from sdml.text.folding import unmask
from sdml.text.markup import CODE_FOLLOWS, Link, read_body

# Stack Exchange allows 150 characters of title and 65,536 of body source.
LONGEST_TITLE = 300
LONGEST_BODY = 1_000_000
# A larger batch looks each common token up fewer times, and takes more memory.
BATCH_CHARACTERS = 3_000_000
# With fewer characters of prose, as in "Try this:", the code is the post.
SHORTEST_PROSE = 80
TITLE, BODY = 0, 1


class Field(msgspec.Struct, frozen=True, gc=False):
    text: str = ""
    links: tuple[Link, ...] = ()
    contacts: tuple[str, ...] = ()
    disguises: int = 0

    @property
    def prose_length(self) -> int:
        return self.text.find(CODE_FOLLOWS) % (len(self.text) + 1)

    @property
    def read_length(self) -> int:
        """How much of the text is read as prose."""
        length = self.prose_length
        return len(self.text) if length < SHORTEST_PROSE else length


MISSING = Field()


class Reading(msgspec.Struct, frozen=True, gc=False):
    title: Field = MISSING
    body: Field = MISSING
    site: str = ""
    reputation: int | None = None
    post: Post = Post()

    @property
    def contacts(self) -> set[str]:
        return {*self.title.contacts, *self.body.contacts}

    def field(self, which: int) -> Field:
        return self.body if which == BODY else self.title


def read(post: Post) -> Reading:
    return Reading(
        as_field(post.own_title[:LONGEST_BODY], longest=LONGEST_TITLE),
        as_field(*read_body(post.body[:LONGEST_BODY])) if post.body else MISSING,
        post.site or "",
        post.reputation,
        post,
    )


def as_field(text: str, links: tuple[Link, ...] = (), longest: int = LONGEST_BODY) -> Field:
    if not text:
        return MISSING
    text, disguises = unmask(text)
    text = text.strip()[:longest]
    return Field(text, links, tuple(sorted(find_contacts(text))), disguises) if text else MISSING


def batches(posts: Iterable[Post]) -> Iterator[list[Post]]:
    batch, size = [], 0
    for post in posts:
        batch.append(post)
        size += 200 + len(post.body or "")
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
