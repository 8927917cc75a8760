"""JSON that is not one record a line: arrays, `{"items": [...]}` pages and indented objects, of any length.

Only the outer brackets are followed here. The standard decoder reads each item. ijson would refuse a whole
file for one NaN, raw tab or half emoji, and cannot say on which line an item is.
"""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from sdml.sources.files.stream import cut_after
from sdml.sources.records import TOO_DEEP, BadFileError, Located
from sdml.sources.records.fields import RecordReader
from sdml.sources.records.json_values import LENIENT, item_records

_SPACE = re.compile(r"[\s\ufeff]*")


def read(chunks: Iterator[bytes], reader: RecordReader) -> Iterator[Located]:
    cursor = _Cursor(chunks)
    while first := cursor.peek():
        yield from _object(cursor, reader) if first == "{" else _array(cursor, reader)


def _array(cursor: _Cursor, reader: RecordReader) -> Iterator[Located]:
    for number in cursor.members("[", "]"):
        where = f"line {cursor.line}, item {number}"
        yield from item_records(cursor.value(), where, reader)


def _object(cursor: _Cursor, reader: RecordReader) -> Iterator[Located]:
    where = f"line {cursor.line}"
    named: dict[str, Any] = {}
    is_page = False
    for _ in cursor.members("{", "}"):
        key = str(cursor.value())
        cursor.expect(":")
        if cursor.peek() == "[" and key == "items":
            is_page = True
            yield from _array(cursor, reader)
        else:
            named[key] = cursor.value()
    if not is_page:
        yield from item_records(named, where, reader)


class _Cursor:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        # Cut there, a block never ends inside a number, a word, an escape or a character.
        self._blocks = cut_after(chunks, b"]}")
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end of the file."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._move(space.end())
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise self._invalid(f"expected '{mark}'" if found else "the file is cut short")
        self._at += 1

    def members(self, opening: str, closing: str) -> Iterator[int]:
        """Stop before each member, for the caller to read it. A comma after the last one is let pass."""
        self.expect(opening)
        for number in count(1):
            if self.peek() == closing:
                break
            yield number
            if self.peek() != closing:
                self.expect(",")
        self.expect(closing)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = LENIENT.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.pos >= len(self._text.rstrip()) or error.msg.startswith("Unterminated")
                if unfinished and self._fill():
                    continue
                if not unfinished:
                    self._move(error.pos)
                raise self._invalid("the file is cut short" if unfinished else error.msg) from None
            except RecursionError:
                raise BadFileError(f"line {self.line} is {TOO_DEEP}") from None
            except ValueError:
                raise self._invalid("a number is too long") from None
            self._move(end)
            return value

    def _fill(self) -> bool:
        if block := next(self._blocks, b""):
            self._text, self._at = self._text[self._at :] + block.decode(errors="replace"), 0
        return bool(block)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _invalid(self, cause: str) -> BadFileError:
        return BadFileError(f"line {self.line} is not valid JSON: {cause.removesuffix(' at')}")
