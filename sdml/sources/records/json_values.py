"""A JSON value as records: a post, a metasmoke row, an API item, or a list or page of them."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from sdml.sources.records import MAX_NESTING, TOO_DEEP, BadRecordError, Located, survivor
from sdml.sources.records.fields import RecordReader
from sdml.sources.records.values import host
from sdml.sources.stackexchange.items import posts_of, read_item
from sdml.text.printable import printable

# Unlike msgspec it takes what careless programs write: raw control characters, lone surrogates and NaN.
LENIENT = json.JSONDecoder(strict=False)


def records_in(value: Any, where: str, reader: RecordReader) -> Iterator[Located]:
    items = value.get("items") if isinstance(value, dict) else value
    if isinstance(items, list):
        for number, item in enumerate(items, 1):
            yield from item_records(item, f"{where}, item {number}", reader)
    else:
        yield from item_records(value, where, reader)


def item_records(item: Any, where: str, reader: RecordReader) -> Iterator[Located]:
    try:
        if _too_deep(item):
            raise BadRecordError(TOO_DEEP)
        if not isinstance(item, dict):
            raise BadRecordError("not a JSON object")
        if "error_id" in item:
            raise BadRecordError("an error from the API, not posts", ascii(item.get("error_message"))[:100])
        if _is_api_item(item):
            yield from _api_records(item, where, reader)
        else:
            yield reader.record(item, where)
    except BadRecordError as error:
        yield error.at(where)


def _is_api_item(item: dict[str, Any]) -> bool:
    return "id" not in item and "creation_date" in item and ("question_id" in item or "answer_id" in item)


def _api_records(item: dict[str, Any], where: str, reader: RecordReader) -> Iterator[Located]:
    try:
        posts = posts_of(read_item(item))
        site = host(posts[0].site) if posts[0].site else reader.site
    except (ValueError, msgspec.ValidationError) as error:
        raise BadRecordError("not an item as the API gives it", printable(str(error)[:100])) from None
    return (survivor(msgspec.structs.replace(post, site=site), where) for post in posts)


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        if not nests:
            return False
        level = [inner for nest in nests for inner in (nest.values() if isinstance(nest, dict) else nest)]
    return True
