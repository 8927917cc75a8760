"""What a table's columns mean, where that takes more than their names."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sdml.sources.records import BadFileError, BadRecordError
from sdml.sources.records.fields import columns, has_text, is_known
from sdml.sources.records.values import squeezed

_NULLS = {"", "NULL", "\\N"}
_JOINED_TEXT = {"questiontitle", "questionbody", "answerbody"}


def names_posts(names: list[str]) -> bool:
    return has_text(names) or not {"postlink", *_JOINED_TEXT}.isdisjoint(map(squeezed, names))


class Columns:
    """The Data Explorer's joins repeat names such as Id, or put a question and an answer in one row."""

    def __init__(self, names: list[str], line: int) -> None:
        self._names = names
        plain = [squeezed(name) for name in names]
        text_at = next((at for at, name in enumerate(plain) if names_posts([name])), 0)
        for name in filter(is_known, plain):
            # A query lists the post's own columns first, unless it has others' before the post's text.
            if plain.count(name) > 1 and (names_posts([name]) or plain[:text_at].count(name) > 1):
                raise BadFileError(f"line {line}: two columns are named {name!r}. Rename or remove one")
        self._places = {name: plain.index(name) for name in plain}
        self._is_joined = not _JOINED_TEXT.isdisjoint(plain)
        self._last_question: dict[str, Any] = {}

    def posts_in(self, cells: list[str]) -> Iterator[dict[str, Any] | BadRecordError]:
        # Tables are padded, and saved with either kind of line end, without meaning anything by it.
        cells = [cell.replace("\r\n", "\n").replace("\r", "\n").strip(" \t\xa0") for cell in cells]
        if not any(cells) or cells == self._names:
            return
        if any(cells[len(self._names) :]):
            yield BadRecordError("more values than columns", "is a separator in the text not quoted?")
            return
        cells += [""] * (len(self._names) - len(cells))
        named = {name: None if cells[at] in _NULLS else cells[at] for name, at in self._places.items()}
        named = _explorer_link(named.get(columns(tuple(named)).get("link", ""))) | named
        yield from self._question_and_answer(named) if self._is_joined else [named]

    def _question_and_answer(self, named: dict[str, Any]) -> Iterator[dict[str, Any]]:
        question = {
            name.removeprefix("question"): value for name, value in named.items() if name[:6] != "answer"
        }
        answer = {name.removeprefix("answer"): value for name, value in named.items() if name[:6] == "answer"}
        fields = {field: question[name] for field, name in columns(tuple(question)).items()}
        # A question stands in as many rows as it has answers.
        if (fields.get("title") or fields.get("body")) and question != self._last_question:
            yield question
        self._last_question = question
        if answer.get("body"):
            shared = {field: fields.get(field) for field in ("site", "title", "label")}
            yield shared | {"questionid": fields.get("id")} | answer | {"kind": "answer"}


def _explorer_link(cell: str | None) -> dict[str, Any]:
    """The Data Explorer writes its [Post Link] as the id, or as a JSON object with the id and title."""
    if cell and re.match(r"\{|\d+$", cell):
        with suppress(ValueError, RecursionError):
            link = json.loads(cell)
            return (
                {"postid": link}
                if isinstance(link, int)
                else {"postid": link.get("id"), "posttitle": link.get("title")}
            )
    return {}
