"""JSON Lines. A line in the exact post format is decoded in one step, and any other is read leniently."""

from collections.abc import Callable, Iterator
from datetime import UTC
from typing import Annotated, Any

import msgspec

from sdml.post import Kind, Post
from sdml.sources.files import values
from sdml.sources.files.dates import in_utc
from sdml.sources.files.fields import Reading, checked, is_known
from sdml.sources.files.json_values import LENIENT, records_in
from sdml.sources.files.records import TOO_DEEP, BadRecordError, Located
from sdml.sources.files.stream import decoded, lines

MAX_IGNORED_KEYS = 32

_Whole = Annotated[int, msgspec.Meta(ge=0, le=values.LARGEST_INTEGER)] | None
_Ignored = str | float | bool | list[str] | None


class _Exact(Post, frozen=True, kw_only=True, gc=False, forbid_unknown_fields=True):
    """Unknown keys must fail here, or a metasmoke row would pass for a post with the report's id."""

    id: _Whole = None
    kind: Kind | None = None  # type: ignore[assignment]
    question_id: _Whole = None
    author_id: _Whole = None
    reputation: _Whole = None


def read(chunks: Iterator[bytes], reading: Reading) -> Iterator[Located]:
    ignored: set[str] = set()
    decode = _decoder(ignored)
    for number, line in enumerate(lines(chunks), 1):
        where = f"line {number}"
        try:
            post = _as_post(decode(line), reading.site)
        except (ValueError, OverflowError, msgspec.DecodeError, BadRecordError):
            # Files that were joined together have byte-order marks inside.
            if not (text := decoded(line, number).strip().lstrip("\ufeff")):
                continue
            try:
                value = _parse(text)
            except BadRecordError as error:
                yield error.at(where)
                continue
            yield from records_in(value, where, reading)
            # A file with a key of its own, such as "tags", should not be slow on every line.
            if isinstance(value, dict) and len(ignored) + len(value) <= MAX_IGNORED_KEYS:
                extra = {key for key in value.keys() - ignored if key.isidentifier() and not is_known(key)}
                if extra := extra - {"items", "answer_id"}:
                    ignored |= extra
                    decode = _decoder(ignored)
        else:
            yield where, post


def _decoder(ignored: set[str]) -> Callable[[bytes], Any]:
    names = {f"ignored_{number}": key for number, key in enumerate(ignored)}
    extras: list[Any] = [
        (name, _Ignored, msgspec.field(default=None, name=key)) for name, key in names.items()
    ]
    return msgspec.json.Decoder(msgspec.defstruct("Line", extras, bases=(_Exact,), kw_only=True)).decode


def _as_post(line: _Exact, site: str | None) -> Post:
    created = line.created_at
    post = Post(
        site=values.host(line.site) if line.site else site,
        id=line.id,
        kind=line.kind or "question",
        question_id=line.question_id,
        title=line.title,
        body=line.body,
        author=line.author,
        author_id=line.author_id,
        reputation=line.reputation,
        created_at=created if created is None or created.tzinfo is UTC else in_utc(created),
        label=line.label,
    )
    return checked(post)


def _parse(text: str) -> Any:
    try:
        return LENIENT.decode(text.removesuffix(","))
    except RecursionError:
        raise BadRecordError(TOO_DEEP) from None
    except ValueError as error:
        raise BadRecordError("not valid JSON", getattr(error, "msg", "a number is too long")) from None
