"""The post format exactly as sdml writes it, which needs no field-by-field reading."""

from datetime import UTC
from typing import Annotated

import msgspec

from sdml.errors import SdmlError
from sdml.post import Kind, Post
from sdml.sources.records import BadRecordError, Skipped, checked, values
from sdml.sources.records.dates import in_utc
from sdml.sources.records.fields import RecordReader
from sdml.sources.records.json_values import item_records

_Whole = Annotated[int, msgspec.Meta(ge=0, le=values.LARGEST_INTEGER)] | None
# What `as_post`, and decoding into an ExactPost, raise for a record that must be read leniently.
NOT_EXACT = (ValueError, OverflowError, msgspec.DecodeError, BadRecordError)


class ExactPost(Post, frozen=True, kw_only=True, gc=False, forbid_unknown_fields=True):
    """Unknown keys must fail here, or a metasmoke row would pass for a post with the report's id."""

    id: _Whole = None
    kind: Kind | None = None  # type: ignore[assignment]
    question_id: _Whole = None
    author_id: _Whole = None
    account_id: _Whole = None
    reputation: _Whole = None


def as_post(exact: ExactPost, site: str | None) -> Post:
    created = exact.created_at
    post = Post(
        site=values.host(exact.site) if exact.site else site,
        id=exact.id,
        kind=exact.kind or "question",
        question_id=exact.question_id,
        title=exact.title,
        body=exact.body,
        author=exact.author,
        author_id=exact.author_id,
        account_id=exact.account_id,
        reputation=exact.reputation,
        created_at=created if created is None or created.tzinfo is UTC else in_utc(created),
        label=exact.label,
    )
    return checked(post)


def read_post(value: object, site: str | None = None) -> Post:
    """One decoded JSON object as a post, by the rules and limits of a line of JSON Lines.

    >>> read_post({"Title": "Hello", "id": "1,234"}, "superuser.com").key
    'superuser.com/1234'
    """
    try:
        post = as_post(msgspec.convert(value, ExactPost), site)
        f"{post.title}{post.body}{post.author}".encode()  # Python's text may hold half of a surrogate pair.
    except NOT_EXACT:
        _, record = next(item_records(value, "", RecordReader(site, "drop")))
        if isinstance(record, Skipped):
            raise SdmlError(record.cause) from None
        return record if isinstance(record, Post) else record.post
    return post
