"""The data dump's Posts.xml."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from xml.parsers import expat

from sdml.post import Post
from sdml.sources.files.stream import cut_after
from sdml.sources.records import (
    MAX_NESTING,
    TOO_DEEP,
    BadFileError,
    BadRecordError,
    Located,
    Survivor,
)
from sdml.sources.records.fields import RecordReader

# Posts can hold control characters and halves of emoji. Dumps write them out, though XML forbids them.
_FORBIDDEN = re.compile(rb"&#x0*(?:[0-8BCEF]|1[0-9A-F]|D[89A-F][0-9A-F]{2}|FFF[EF]);", re.IGNORECASE)
_DECLARED_UTF16 = re.compile(rb"""\A(<\?xml[^>]*encoding=["']utf-)16[a-z]*""", re.IGNORECASE)
# Since 2025 each dump has two made-up posts with these ids.
_INVENTED_IDS = ("1000000001", "1000000010")
_HOST_IN_NAME = re.compile(r"(?:[a-z0-9]+\.)+(?:com|net)(?![a-z0-9])")


def site_in_name(path: Path) -> str | None:
    """The site that a dump, or the folder that it was unpacked into, is named for.

    >>> site_in_name(Path("stackoverflow.com-Posts.7z")), site_in_name(Path("askubuntu.com/Posts.xml"))
    ('stackoverflow.com', 'askubuntu.com')
    """
    found = _HOST_IN_NAME.search(f"{path.name} {path.absolute().parent.name}".lower())
    return found[0] if found else None


def read(chunks: Iterator[bytes], reader: RecordReader) -> Iterator[Located]:
    rows = _Rows()
    blocks = cut_after(chunks, b">")
    # By now UTF-16 has been recoded, whatever the declaration still says.
    first = _DECLARED_UTF16.sub(rb"\g<1>8", next(blocks).lstrip())
    for block in chain([first], blocks, [b""]):
        for line, row in rows.feed(_FORBIDDEN.sub(b"&#xFFFD;", block)):
            yield _record(row, f"line {line}", reader)


def _record(row: dict[str, str], where: str, reader: RecordReader) -> Located:
    if row.get("PostTypeId", "1").strip() not in ("1", "2"):
        return BadRecordError("not a question or an answer").at(where)
    if row.get("Id") in _INVENTED_IDS:
        return BadRecordError("not a real post, but one that Stack Exchange adds to its dumps").at(where)
    _, record = reader.record(row, where)
    # Some dumps keep deleted posts, and those may well be spam.
    return where, Survivor(record) if isinstance(record, Post) and "DeletionDate" not in row else record


class _Rows:
    def __init__(self) -> None:
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._depth = 0
        self._found: list[tuple[int, dict[str, str]]] = []

    def feed(self, block: bytes) -> list[tuple[int, dict[str, str]]]:
        """The rows that end in this block. An empty block ends the file."""
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code) if block else "the file is cut short"
            raise BadFileError(f"line {error.lineno} is not valid XML: {cause}") from None
        except LookupError, ValueError:
            raise BadFileError("it declares an encoding that cannot be read. Save it as UTF-8") from None
        found, self._found = self._found, []
        return found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 1 and name.lower() != "posts":
            raise BadFileError(f"it holds <{name[:40]}>, not <posts>. Of a data dump, give Posts.xml")
        if self._depth > MAX_NESTING:
            raise BadFileError(f"line {self._parser.CurrentLineNumber} is {TOO_DEEP}")
        if self._depth == 2:
            self._found.append((self._parser.CurrentLineNumber, attributes))

    def _end(self, name: str) -> None:
        self._depth -= 1

    def _refuse_doctype(self, *declaration: object) -> None:
        # Entities are declared there, and they can expand without end or read other files.
        raise BadFileError("it has a DOCTYPE, which no data dump has. Is it a web page?")
