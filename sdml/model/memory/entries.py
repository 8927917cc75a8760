"""What is remembered of judged posts, as columns."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields

import msgspec
import numpy as np

from sdml.post import Post
from sdml.text.copies.minhash import sketch
from sdml.text.reading import Reading
from sdml.text.urls.popularity import OBSCURE, popularities
from sdml.text.words import Array, name_keys

# `TAKEN_BACK` cancels the post's earlier entry. `OTHER` does too, and also overrules the corpus.
TAKEN_BACK, OTHER, HAM, SPAM = range(4)
_CODES = {None: TAKEN_BACK, "other": OTHER, "ham": HAM, "spam": SPAM}
EXCERPT = 60
AUTHOR_KINDS = "account:", "user:"
DISGUISED = "disguised word:"
# With more, the text is disguised as a whole, and no word is singled out.
MOST_DISGUISED = 8
_WORD = re.compile(r"[^\W_]{4,}")


class Judged(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The details of an entry, which are only decoded when a post matches it."""

    name: str  # its link, or else its first words
    contacts: frozenset[str]
    authors: frozenset[str]
    established: bool
    created_at: float | None

    @classmethod
    def of(cls, reading: Reading) -> Judged:
        post = reading.post
        return cls(
            post.link or " ".join(reading.text[:EXCERPT].split()),
            frozenset(reading.contacts),
            frozenset(authors(post)),
            post.by_established_author,
            post.created_at.timestamp() if post.created_at else None,
        )


_decode = msgspec.msgpack.Decoder(Judged).decode


@dataclass(frozen=True)
class Entries:
    """A row for each label, oldest first."""

    keys: np.ndarray  # of each `Post.key`
    labels: np.ndarray
    established: np.ndarray
    sketches: np.ndarray
    name_counts: np.ndarray
    names: np.ndarray  # the keys of each row's contacts, authors and disguised words, one row after another
    details: list[bytes]

    @classmethod
    def of(cls, readings: Sequence[Reading], labels: Sequence[str | None]) -> Entries:
        judged = [Judged.of(reading) for reading in readings]
        names = [
            (advertised(reading) if label == "spam" else each.contacts)
            | each.authors
            | disguised_words(reading)
            for each, reading, label in zip(judged, readings, labels, strict=True)
        ]
        return cls(
            name_keys([reading.post.key for reading in readings]),
            np.array([_CODES[label] for label in labels], np.int8),
            np.array([each.established for each in judged], bool),
            sketch([reading.text for reading in readings]),
            np.array([len(some) for some in names], np.int32),
            name_keys([name for some in names for name in some]),
            [msgspec.msgpack.encode(each) for each in judged],
        )

    @classmethod
    def joined(cls, parts: Sequence[Entries]) -> Entries:
        parts = parts or [cls.of([], [])]
        arrays = [field.name for field in fields(cls) if field.name != "details"]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays}
        return cls(**columns, details=[each for part in parts for each in part.details])

    def __len__(self) -> int:
        return len(self.keys)

    def judged(self, row: int) -> Judged:
        return _decode(self.details[row])

    def name_rows(self) -> Array:
        """The row of each of `names`."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.name_counts)

    def where(self, kept: Array) -> Entries:
        if kept.all():
            return self
        return Entries(
            self.keys[kept],
            self.labels[kept],
            self.established[kept],
            self.sketches[kept],
            self.name_counts[kept],
            self.names[np.repeat(kept, self.name_counts)],
            [self.details[row] for row in np.flatnonzero(kept).tolist()],
        )


def advertised(reading: Reading) -> set[str]:
    """Spam that links to an obscure site may also name another, such as the one that it is sent to.

    >>> from sdml.text.reading import read
    >>> advertised(read(Post(body="Hello to all at myblog.org! Buy at https://pills.example/")))
    {'domain:pills.example'}
    """
    linked = {
        link.contact: link.domain for link in reading.links if link.form != "bare" or "/" in link.target
    }
    if OBSCURE not in popularities(linked.values()):
        return reading.contacts
    return reading.contacts - {link.contact for link in reading.links if link.contact not in linked}


def disguised_words(reading: Reading) -> set[str]:
    """A spammer disguises the name that filters would look for, and keeps it from post to post.

    >>> from sdml.text.reading import read
    >>> disguised_words(read(Post(body="I won at 𝐙𝐨𝐫𝐛𝐚𝟕𝟕 again")))
    {'disguised word:zorba77'}
    """
    if not (reading.title.disguises or reading.body.disguises):
        return set()
    written = _WORD.findall(html.unescape(f"{reading.post.own_title} {reading.post.body}").lower())
    hidden = set(_WORD.findall(reading.text.lower())).difference(written)
    return {DISGUISED + word for word in hidden} if len(hidden) <= MOST_DISGUISED else set()


def authors(post: Post) -> list[str]:
    """The names of a post's author, on the network and on its site.

    >>> authors(Post(site="superuser.com", author_id=7, account_id=42))
    ['account:42', 'user:superuser.com/7']
    """
    # The Community user, which holds posts for many people, has the id -1.
    on_network = [f"account:{post.account_id}"] if (post.account_id or 0) > 0 else []
    return on_network + (
        [f"user:{post.site}/{post.author_id}"] if post.site and (post.author_id or 0) > 0 else []
    )
