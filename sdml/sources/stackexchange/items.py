"""The Stack Exchange API's questions and answers, as posts. Pure."""

from datetime import UTC, datetime
from html import unescape
from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from sdml.post import Post

Number = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]
Timestamp = Annotated[int, msgspec.Meta(ge=0, le=2**35)]


class User(msgspec.Struct, frozen=True):
    user_id: Number | None = None
    account_id: Number | None = None
    display_name: str | None = None
    reputation: Number | None = None
    link: str | None = None


class ApiPost(msgspec.Struct, frozen=True, kw_only=True):
    """A question or, with an `answer_id`, an answer. Which fields come depends on the filter."""

    question_id: Number
    answer_id: Number | None = None
    title: str | None = None
    body: str | None = None
    link: str | None = None
    owner: User = User()
    last_editor: User | None = None
    last_edit_date: Timestamp | None = None
    migrated_to: dict[str, object] | None = None  # set on the stub that a migrated question leaves behind
    score: int = 0
    creation_date: Timestamp | None = None
    last_activity_date: Timestamp = 0
    answer_count: int = 0
    answers: tuple[ApiPost, ...] = ()

    @property
    def id(self) -> int:
        return self.question_id if self.answer_id is None else self.answer_id

    @property
    def thread(self) -> tuple[ApiPost, ...]:
        return (self, *self.answers)


class Revision(msgspec.Struct, frozen=True, kw_only=True):
    """An event in a post's history. Only one that changed the body has `last_body`, the text before it."""

    post_id: Number
    creation_date: Timestamp = 0
    user: User = User()
    last_body: str | None = None


def read_item(decoded: object) -> ApiPost:
    """One element of a reply's `items`. Any other shape raises `msgspec.ValidationError`."""
    return msgspec.convert(decoded, ApiPost)


def posts_of(item: ApiPost, site: str | None = None) -> list[Post]:
    """The posts of `item.thread`, in its order. Without `site`, the item's links tell it."""
    link = item.link or item.owner.link
    site = site or (urlsplit(link).hostname if link else None)
    return [
        Post(
            site=site,
            id=each.id,
            kind="question" if each.answer_id is None else "answer",
            question_id=each.question_id,
            title=(title := each.title or item.title) and plain_text(title),
            body=each.body and encodable(each.body),
            author=each.owner.display_name and plain_text(each.owner.display_name),
            author_id=each.owner.user_id,
            account_id=each.owner.account_id,
            reputation=each.owner.reputation,
            created_at=datetime.fromtimestamp(each.creation_date, UTC) if each.creation_date else None,
        )
        for each in item.thread
    ]


def plain_text(escaped: str) -> str:
    """A title or a name as its author typed it.

    >>> plain_text("Ren&#233; won&#39;t")
    "René won't"
    """
    return encodable(unescape(escaped))


def encodable(text: str) -> str:
    # Text that was cut in the middle of an emoji ends in half a surrogate pair, which SQLite refuses.
    return text.encode(errors="replace").decode()
