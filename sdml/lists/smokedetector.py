"""Reading SmokeDetector's list files."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.lists.entries import ListEntry, SignedEntry
from sdml.lists.imported import IMPORTED_LISTS
from sdml.lists.matching.numbers import digit_forms, national_key
from sdml.lists.regexes.compiling import checked_needles

# Only a line feed ends a line: entries hold other characters that `splitlines` would break at.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_UNIX_TIME = re.compile(r"[0-9]{1,11}")


class SkippedLine(NamedTuple):
    number: int
    reason: str
    text: str


@dataclass
class ListFile:
    """An account of every line of a file."""

    source: str
    lines: dict[str, int] = field(default_factory=dict)  # each usable entry's line, by its key
    new: list[SignedEntry] = field(default_factory=list)
    skipped: list[SkippedLine] = field(default_factory=list)
    remarks: int = 0  # blank lines and comments

    def skip(self, number: int, reason: str, text: str) -> None:
        self.skipped.append(SkippedLine(number, reason, text))


def numbered_lines(text: str) -> list[tuple[int, str]]:
    return [(number, line.rstrip()) for number, line in enumerate(_LINE.findall(text), start=1)]


def read_list(source: str, text: str, now: float, stored: Container[str] = ()) -> ListFile:
    r"""Entries whose keys are `stored` were checked before, which spares compiling them every night.

    >>> file = read_list("watched_keywords", "# Old\n1500000000\tA B\tpills?\nno tabs\n", now=0)
    >>> file.lines, file.new[0].who, file.remarks, file.skipped[0].number
    ({'pills?': 2}, 'A B', 1, 3)
    """
    file = ListFile(source)
    for number, line in numbered_lines(text):
        if not line or line.startswith("#"):
            file.remarks += 1
            continue
        try:
            at, who, value = _watch_fields(line) if _is_watch(source) else (now, "SmokeDetector", line)
            if value in file.lines:
                raise SdmlError(f"it repeats line {file.lines[value]}")
            if value not in stored:
                file.new.append(SignedEntry(_entry(source, value), who, at))
            file.lines[value] = number
        except SdmlError as reason:
            file.skip(number, str(reason), line)
    return file


def _is_watch(source: str) -> bool:
    return source.startswith("watched")


def _watch_fields(line: str) -> tuple[float, str, str]:
    fields = line.split("\t")
    if len(fields) != 3 or not _UNIX_TIME.fullmatch(fields[0]):
        raise SdmlError("it is not a time, a name and an entry with tabs between them")
    if fields[2].startswith("#"):
        raise SdmlError("its entry is commented out")
    return float(fields[0]), fields[1], fields[2]


def _entry(source: str, value: str) -> ListEntry:
    kind = IMPORTED_LISTS[source].kind
    if "\ufffd" in value or "\0" in value:
        raise SdmlError("it is not UTF-8 text")
    if kind == "regex":
        needles = checked_needles(value, whole_words=IMPORTED_LISTS[source].whole_words)
    elif forms := digit_forms(value):
        needles = "|".join(sorted({*forms, national_key(value)} - {""}))
    else:
        raise SdmlError("it is not a number of 7 to 20 digits")
    return ListEntry(kind, value, value, "watch" if _is_watch(source) else "block", "", source, needles)
