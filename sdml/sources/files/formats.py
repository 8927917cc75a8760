"""Telling a file's format by how it starts, since pipes have no name and names can mislead."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from sdml.sources.records import BadFileError

Format = Literal["json_lines", "json_document", "posts_xml", "mysql_dump", "table"]

ENOUGH_BYTES = 1 << 16
# An object that goes on past its first line. With "{" next, that is only a broken line of JSON Lines.
_OPEN_OBJECT = rb"\{(?:[^\n]*[,{\[])?[ \t\r]*\n"
_STARTS: dict[Format, re.Pattern[bytes]] = {
    "json_document": re.compile(
        rb'\[\s*(?:[{\["\]]|\Z)|\{(?:\s*"\w+"\s*:\s*\w+\s*,)*+\s*"items"\s*:\s*\[|%s(?!\{)' % _OPEN_OBJECT
    ),
    "posts_xml": re.compile(rb"<[?!a-z]", re.I),
    "mysql_dump": re.compile(
        rb"--\s|/\*|(?:CREATE|DROP) (?:TABLE|DATABASE) |(?:INSERT|REPLACE) INTO "
        rb"|SET [@A-Z_]{4}|LOCK TABLES |USE `"
    ),
    "json_lines": re.compile(rb'\{|\Z|(?:[^\n]*+\n){1,5}\{\s*"\w+"\s*:'),
}
_UNFINISHED_LINE = re.compile(rb"[^\n]*|\[\s*|%s" % _OPEN_OBJECT)


def recognize(chunks: Iterator[bytes]) -> tuple[Format, Iterator[bytes]]:
    """The format, and the chunks from the start again. It waits for one line, or two if that is unclear."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= ENOUGH_BYTES or not _UNFINISHED_LINE.fullmatch(head.lstrip()):
            break
    start = head[:ENOUGH_BYTES].lstrip()
    if b"\0" in start[:4]:
        raise BadFileError("it is not UTF-8 text. Save it as UTF-8")
    found: Format = next((name for name, pattern in _STARTS.items() if pattern.match(start)), "table")
    return found, chain([head], chunks)
