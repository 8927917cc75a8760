"""CSV and TSV. The header is found by its column names, and it shows which separator is in use."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from sdml.sources.files import values
from sdml.sources.files.dates import AmbiguousDateError
from sdml.sources.files.fields import Reading, columns, has_text, is_known
from sdml.sources.files.records import MAX_RECORD_BYTES, BadFileError, BadRecordError, Located
from sdml.sources.files.stream import decoded, lines

SEPARATORS = ",\t;|"
HEADER_WITHIN_LINES = 50
MAX_HEADER_CHARACTERS = 10_000
# How many rows may wait for a date that shows whether the day or the month comes first.
DATE_LOOKAHEAD = 5000

_NULLS = {"", "NULL", "\\N"}
_Row = tuple[str, dict[str, Any] | BadRecordError]


def read(chunks: Iterator[bytes], reading: Reading) -> Iterator[Located]:
    text = (decoded(line, number) for number, line in enumerate(lines(chunks), 1))
    rows = _rows(text, *_find_header(text))
    ahead: deque[_Row] = deque()
    while row := ahead.popleft() if ahead else next(rows, None):
        try:
            yield _record(row, reading)
        except AmbiguousDateError:
            for later in islice(rows, DATE_LOOKAHEAD):
                ahead.append(later)
                with suppress(AmbiguousDateError):
                    _record(later, reading)
                if reading.dates.order:
                    break
            yield _record(row, reading)


def _record(row: _Row, reading: Reading) -> Located:
    where, named = row
    return named.at(where) if isinstance(named, BadRecordError) else reading.record(named, where)


def _find_header(text: Iterator[str]) -> tuple[list[str], str, int]:
    """The column names, the separator and the header's line number."""
    for number, line in enumerate(islice(text, HEADER_WITHIN_LINES), 1):
        line = line[:MAX_HEADER_CHARACTERS]
        splits = {
            mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS
        }
        separator = max(splits, key=lambda mark: sum(map(is_known, splits[mark])))
        names = [name.strip() for name in splits[separator]]
        if has_text(names) or "postlink" in map(values.squeezed, names):
            _refuse_repeats(names, number)
            # With one column, a tab is the mark that its text is least likely to hold.
            return names, separator if len(names) > 1 else "\t", number
    raise BadFileError(
        "it is not JSON, XML or a MySQL dump, nor a table: none of its first "
        f"{HEADER_WITHIN_LINES} lines is a header with a 'title' or 'body' column"
    )


def _refuse_repeats(names: list[str], line: int) -> None:
    squeezed = [values.squeezed(name) for name in names]
    for name in columns(tuple(names)).values():
        if squeezed.count(values.squeezed(name)) > 1:
            raise BadFileError(f"line {line}: two columns are named {name!r}. Rename or remove one")


def _rows(text: Iterator[str], names: list[str], separator: str, header_line: int) -> Iterator[_Row]:
    csv.field_size_limit(2 * MAX_RECORD_BYTES)
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in text:
            taken.append(line)
            yield line

    reader = csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        where = f"line {header_line + reader.line_num + 1}"
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error as error:
            # Past an open quotation there is no telling where rows begin.
            if len(taken) > 1 or "end of data" in str(error):
                raise BadFileError(
                    f"{where} opens a quotation that is not closed. Is the file cut short?"
                ) from None
            # Unquoted text that merely starts with a quotation, as databases write it.
            cells = taken[0].rstrip("\r\n").split(separator)
            if len(cells) != len(names) or separator != "\t":
                yield where, BadRecordError("text follows a closing quotation mark")
                continue
        if cells is None:
            return
        # Tables are padded, and saved with either kind of line end, without meaning anything by it.
        cells = [cell.replace("\r\n", "\n").replace("\r", "\n").strip(" \t\xa0") for cell in cells]
        if any(cells) and cells != names:
            yield where, _named(names, cells)


def _named(names: list[str], cells: list[str]) -> dict[str, Any] | BadRecordError:
    if any(cells[len(names) :]):
        return BadRecordError("more values than columns", "is a separator in the text not quoted?")
    cells += [""] * (len(names) - len(cells))
    named = {name: None if cell in _NULLS else cell for name, cell in zip(names, cells, strict=False)}
    return _explorer_link(named.get(columns(tuple(named)).get("link", ""))) | named


def _explorer_link(cell: str | None) -> dict[str, Any]:
    """The Data Explorer writes its [Post Link] as the id, or as a JSON object with the id and title."""
    if cell and re.match(r"\{|\d+$", cell):
        with suppress(ValueError, RecursionError):
            link = json.loads(cell)
            return (
                {"PostId": link}
                if isinstance(link, int)
                else {"PostId": link.get("id"), "PostTitle": link.get("title")}
            )
    return {}
