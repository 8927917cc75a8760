"""The operators' own entries as JSON Lines, to keep or to give to another installation."""

from datetime import UTC, datetime

import msgspec

from sdml.errors import SdmlError
from sdml.lists.entries import ListEntry, SignedEntry
from sdml.lists.parsing import make_entry
from sdml.lists.smokedetector import ListFile, numbered_lines


class ExportedEntry(msgspec.Struct):
    kind: str
    value: str
    action: str
    site: str | None = None
    who: str = ""
    at: datetime | None = None


def exported(entry: ListEntry, who: str, at: float) -> str:
    when = datetime.fromtimestamp(int(at), UTC)
    line = ExportedEntry(entry.kind, entry.value, entry.action, entry.site or None, who, when)
    return msgspec.json.encode(line).decode()


def read_export(text: str, who: str, now: float) -> ListFile:
    """`who` and `now` stand in where a line does not say."""
    file = ListFile("")
    for number, line in numbered_lines(text):
        if not line:
            file.remarks += 1
            continue
        try:
            given = msgspec.json.decode(line, type=ExportedEntry)
            entry = make_entry(given.kind, given.value, given.action, given.site or "")
        except (msgspec.DecodeError, RecursionError, SdmlError) as reason:
            file.skip(number, str(reason).rstrip("."), line)
            continue
        if (first := file.lines.setdefault(entry.identity, number)) != number:
            file.skip(number, f"it repeats line {first}", line)
        else:
            file.new.append(SignedEntry(entry, given.who or who, given.at.timestamp() if given.at else now))
    return file
