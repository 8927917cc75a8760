"""CSV and TSV. The header is found by its column names, and it shows which separator is in use."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from sdml.sources.files.columns import Columns, names_posts
from sdml.sources.files.stream import lines
from sdml.sources.records import MAX_RECORD_BYTES, BadFileError, BadRecordError, Located
from sdml.sources.records.dates import AmbiguousDateError
from sdml.sources.records.fields import RecordReader, is_known

SEPARATORS = ",\t;|"
HEADER_WITHIN_LINES = 50
MAX_HEADER_CHARACTERS = 10_000
# How many rows may wait for a date that shows whether the day or the month comes first.
DATE_LOOKAHEAD = 5000

_Row = tuple[str, dict[str, Any] | BadRecordError]


def read(chunks: Iterator[bytes], reader: RecordReader) -> Iterator[Located]:
    text = (line.decode(errors="replace") for line in lines(chunks))
    names, separator, header_line = _find_header(text)
    rows = _named(_Cells(text, separator, len(names), header_line), Columns(names, header_line))
    ahead: deque[_Row] = deque()
    while row := ahead.popleft() if ahead else next(rows, None):
        try:
            yield _record(row, reader)
        except AmbiguousDateError:
            for later in islice(rows, DATE_LOOKAHEAD):
                ahead.append(later)
                with suppress(AmbiguousDateError):
                    _record(later, reader)
                if reader.dates.order:
                    break
            yield _record(row, reader)


def _record(row: _Row, reader: RecordReader) -> Located:
    where, named = row
    return named.at(where) if isinstance(named, BadRecordError) else reader.record(named, where)


def _find_header(text: Iterator[str]) -> tuple[list[str], str, int]:
    """The column names, the separator and the header's line number."""
    for number, line in enumerate(islice(text, HEADER_WITHIN_LINES), 1):
        line = line[:MAX_HEADER_CHARACTERS]
        splits = {
            mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS
        }
        separator = max(splits, key=lambda mark: sum(map(is_known, splits[mark])))
        names = [name.strip() for name in splits[separator]]
        if names_posts(names):
            # With one column, a tab is the mark that its text is least likely to hold.
            return names, separator if len(names) > 1 else "\t", number
    raise BadFileError(
        "it is not JSON, XML or a MySQL dump, nor a table: none of its first "
        f"{HEADER_WITHIN_LINES} lines is a header with a 'title' or 'body' column"
    )


def _named(rows: Iterator[tuple[str, list[str] | BadRecordError]], columns: Columns) -> Iterator[_Row]:
    for where, cells in rows:
        if isinstance(cells, BadRecordError):
            yield where, cells
        else:
            yield from ((where, named) for named in columns.posts_in(cells))


class _Cells(Iterator[tuple[str, list[str] | BadRecordError]]):
    """Each row's place and cells. Databases write TSV without quoting, so a quotation may be just text."""

    def __init__(self, text: Iterator[str], separator: str, width: int, line: int) -> None:
        csv.field_size_limit(2 * MAX_RECORD_BYTES)
        self._text, self._separator, self._width, self._line = text, separator, width, line
        self._taken: list[str] = []
        self._put_back: deque[str] = deque()
        self._csv = csv.reader(iter(self._take, ""), delimiter=separator, skipinitialspace=True, strict=True)

    def __next__(self) -> tuple[str, list[str] | BadRecordError]:
        self._line += len(self._taken)
        self._taken = []
        where = f"line {self._line + 1}"
        try:
            return where, next(self._csv)
        except csv.Error as error:
            first, *later = self._taken
            at_the_end = "end of data" in str(error)
            if self._is_plain_row(first) and not at_the_end and (self._width > 1 or not later):
                self._put_back.extendleft(reversed(later))
                self._taken = [first]
                return where, first.rstrip("\r\n").split("\t")
            # Past an open quotation there is no telling where rows begin.
            if later or at_the_end:
                raise BadFileError(
                    f"{where} opens a quotation that is not closed. Is the file cut short?"
                ) from None
            return where, BadRecordError("text follows a closing quotation mark")

    def _take(self) -> str:
        line = self._put_back.popleft() if self._put_back else next(self._text, "")
        if line:
            self._taken.append(line)
        if len(self._taken) == 2 and self._width > 1 and all(map(self._is_plain_row, self._taken)):
            raise csv.Error("a stray quotation mark would join two whole rows")
        return line

    def _is_plain_row(self, line: str) -> bool:
        return self._separator == "\t" and line.count("\t") == self._width - 1 and not line.startswith("\t")
