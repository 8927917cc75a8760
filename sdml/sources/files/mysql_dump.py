"""The `posts` table of metasmoke's MySQL dump.

mysqldump starts each statement on a new line and escapes line breaks in strings. So the other tables,
which are most of the file, can be passed over by searching, without being parsed.
"""

import re
from collections.abc import Iterator
from itertools import count

from sdml.sources.records import MAX_RECORD_BYTES, TOO_LARGE, BadFileError, BadRecordError, Located
from sdml.sources.records.fields import RecordReader, columns, has_text

# Every repeat is possessive, so that no input can make these backtrack.
_STRING = rb"'(?:[^'\\]++|\\.|'')*+'"
_STATEMENT = re.compile(
    rb"\n(CREATE TABLE(?: IF NOT EXISTS)?|(?:INSERT|REPLACE)(?: +IGNORE)? +INTO) +(?:`?\w+`?\.)?`?posts\b`?",
    re.I,
)
_STATEMENT_BYTES = 200
_DEFINITION = re.compile(rb"\s*+\(((?:[^';]++|%s)*+);" % _STRING, re.S)
_DEFINITION_PART = re.compile(rb"%s|`[^`]*+`|\w++|[(),]" % _STRING, re.S)
_NOT_COLUMNS = {b"PRIMARY", b"KEY", b"UNIQUE", b"FULLTEXT", b"SPATIAL", b"INDEX", b"CONSTRAINT", b"FOREIGN"}
_VALUES = re.compile(rb"\s*+(?:\(([^()]*+)\))?\s*+VALUES", re.I)
_ROW = re.compile(rb"\s*+\(((?:[^'()]++|%s)*+)\)\s*+([,;])" % _STRING, re.S)
_ROW_START = re.compile(rb"\s*+(?:\((?:[^'()]++|%s)*+(?:'(?:[^'\\]++|\\.|'')*+\\?|\)\s*+)?)?" % _STRING, re.S)
_VALUE = re.compile(rb"\s*+(?:(?:_\w++\s*+)?(%s)\s*+|([^',]*+))," % _STRING, re.S)
_ESCAPE = re.compile(r"\\.|''", re.S)
_ESCAPES = {"\\0": "\0", "\\b": "\b", "\\n": "\n", "\\r": "\r", "\\t": "\t", "\\Z": "\x1a"}


def read(chunks: Iterator[bytes], reader: RecordReader) -> Iterator[Located]:
    dump = _Dump(chunks)
    defined: tuple[str, ...] = ()
    found = False
    while statement := dump.next_statement():
        found = True
        if statement.upper().startswith(b"CREATE"):
            defined = _defined_columns(dump.take(_DEFINITION)[1])
            continue
        listed = dump.take(_VALUES)[1]
        names = _defined_columns(listed) if listed else defined
        if not has_text(names):
            raise BadFileError(
                f"line {dump.line}: no CREATE TABLE names the title and body columns of `posts`. "
                "Use a whole dump, or one made with --complete-insert"
            )
        yield from _rows(dump, names, reader)
    if not found:
        raise BadFileError("it is SQL, but has no `posts` table. Is it metasmoke's dump?")


def _rows(dump: _Dump, names: tuple[str, ...], reader: RecordReader) -> Iterator[Located]:
    wanted = {name: names.index(name) for name in columns(names).values()}
    for number in count(1):
        row = dump.take(_ROW, _ROW_START)
        where = f"line {dump.line}, row {number}"
        cells = _cells(row[1] + b",")
        if len(cells) == len(names):
            yield reader.record({name: _value(cells[at]) for name, at in wanted.items()}, where)
        else:
            yield BadRecordError("values do not match the columns", f"{len(names)} expected").at(where)
        if row[2] == b";":
            return


def _cells(row: bytes) -> list[re.Match[bytes]]:
    cells: list[re.Match[bytes]] = []
    at = 0
    while cell := _VALUE.match(row, at):
        cells.append(cell)
        at = cell.end()
    return cells if at == len(row) else []


def _value(cell: re.Match[bytes]) -> str | None:
    if cell[1]:
        # MySQL may have cut a long text in the middle of a character.
        text = cell[1][1:-1].decode(errors="replace")
        return _ESCAPE.sub(lambda escape: _ESCAPES.get(escape[0], escape[0][1]), text)
    word = cell[2].strip().decode(errors="replace")
    return None if word.upper() == "NULL" else word


def _defined_columns(definition: bytes) -> tuple[str, ...]:
    """
    >>> _defined_columns(b"`id` decimal(9,2), body text COMMENT 'a, b', PRIMARY KEY (`id`,`body`))")
    ('id', 'body')
    """
    names, depth, at_start = [], 0, True
    for part in _DEFINITION_PART.findall(definition):
        if at_start and part.upper() not in _NOT_COLUMNS:
            names.append(part.strip(b"`").decode(errors="replace"))
        depth += (part == b"(") - (part == b")")
        at_start = part == b"," and depth == 0
    return tuple(names)


class _Dump:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._data, self._at = b"\n", 0
        self.line = 0

    def next_statement(self) -> bytes | None:
        """Move past the words that open the next statement on `posts`, and give its verb."""
        while True:
            match = _STATEMENT.search(self._data, self._at)
            # At the very end, "posts" may yet turn out to be "posts_reasons".
            if match and match.end() < len(self._data):
                self._move(match.end())
                return match[1]
            self._move(match.start() if match else max(self._at, len(self._data) - _STATEMENT_BYTES))
            if not self._fill():
                return None

    def take(self, pattern: re.Pattern[bytes], start: re.Pattern[bytes] | None = None) -> re.Match[bytes]:
        """Move past `pattern`, reading on for as long as what is there could be its `start`."""
        while not (match := pattern.match(self._data, self._at)):
            if start and not start.fullmatch(self._data, self._at):
                raise BadFileError(f"line {self.line} is not SQL as mysqldump writes it")
            if len(self._data) - self._at > MAX_RECORD_BYTES:
                raise BadFileError(f"line {self.line}: {TOO_LARGE}")
            # A huge row would be matched once for each small chunk, which takes quadratic time.
            if not self._fill(at_least=(len(self._data) - self._at) >> 16 << 16):
                raise BadFileError(f"it is cut short or damaged in the statement on line {self.line}")
        self._move(match.end())
        return match

    def _fill(self, at_least: int = 0) -> bool:
        more = bytearray()
        for chunk in self._chunks:
            more += chunk
            if len(more) > at_least:
                break
        self._data, self._at = self._data[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self.line += self._data.count(b"\n", self._at, to)
        self._at = to
