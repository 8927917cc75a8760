"""JSON Lines. A line in the exact post format is decoded in one step, and any other is read leniently."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from sdml.sources.files.stream import lines
from sdml.sources.records import TOO_DEEP, BadRecordError, Located
from sdml.sources.records.exact import NOT_EXACT, ExactPost, as_post
from sdml.sources.records.fields import RecordReader, is_known
from sdml.sources.records.json_values import LENIENT, records_in

MAX_IGNORED_KEYS = 32

_Ignored = str | float | bool | list[str] | None


def read(chunks: Iterator[bytes], reader: RecordReader) -> Iterator[Located]:
    ignored: set[str] = set()
    decode = _decoder(ignored)
    for number, line in enumerate(lines(chunks), 1):
        where = f"line {number}"
        try:
            post = as_post(decode(line), reader.site)
        except NOT_EXACT:
            # Files that were joined together have byte-order marks inside.
            if not (text := line.decode(errors="replace").strip().lstrip("\ufeff")):
                continue
            try:
                value = _parse(text)
            except BadRecordError as error:
                yield error.at(where)
                continue
            yield from records_in(value, where, reader)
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
    return msgspec.json.Decoder(msgspec.defstruct("Line", extras, bases=(ExactPost,), kw_only=True)).decode


def _parse(text: str) -> Any:
    try:
        return LENIENT.decode(text.removesuffix(","))
    except RecursionError:
        raise BadRecordError(TOO_DEEP) from None
    except ValueError as error:
        raise BadRecordError("not valid JSON", getattr(error, "msg", "a number is too long")) from None
