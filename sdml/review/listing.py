"""Flags as lines of text, JSON or CSV."""

import csv
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TextIO

from sdml.review.wording import badges, heading, iso_time, percent
from sdml.store.database import Database
from sdml.store.state.posts import search
from sdml.store.state.posts.search import Filter, ScannedPost
from sdml.text.printable import printable

COLUMNS = (
    *("site", "id", "kind", "link", "title", "p_spam", "verdict", "stage", "deleted", "label", "flagged_at"),
    *("author", "reputation", "reported", "reasons"),
)
POLL_SECONDS = 0.5
# A flag is committed after the time that it carries: as much as a wait for the database's lock later.
LATEST_COMMIT_SECONDS = 120


def stored(state: Database, wanted: Filter, limit: int) -> Iterator[ScannedPost]:
    with state.read() as connection:
        yield from search.find(connection, wanted, limit)


def followed(state: Database, wanted: Filter, limit: int) -> Iterator[ScannedPost]:
    """The newest few, oldest first, and then each new one for ever."""

    def recent(since: float) -> dict[tuple[int, float | None], ScannedPost]:
        window = replace(wanted, since=max(wanted.since or 0, since - LATEST_COMMIT_SECONDS))
        return {(item.seq, item.flagged_at): item for item in search.find(connection, window)}

    polled = time.time()
    with state.read() as connection:
        known, new = set(recent(polled)), list(search.find(connection, wanted, limit))
    while True:
        yield from reversed(new)
        time.sleep(POLL_SECONDS)
        with state.read() as connection:
            latest, polled = recent(min(polled, time.time())), time.time()
        new = [item for key, item in latest.items() if key not in known]
        known |= latest.keys()  # all of them, since a clock that is set back brings old flags into the window


def writer(style: str, out: TextIO) -> Callable[[ScannedPost], object]:
    """A function that writes one flag as "text", "json" or "csv"."""
    if style == "json":
        return lambda item: print(json.dumps(record(item)), file=out)
    if style == "text":
        return lambda item: print(_line(item), file=out)
    table = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(COLUMNS)
    return lambda item: table.writerow(map(cell, record(item).values()))


def cell(value: object) -> object:
    """A value that no spreadsheet runs as a formula, even one that splits lines at semicolons.

    >>> cell(" =1+1"), cell("a;@b"), cell("a - b"), cell(True)
    ("' =1+1", "a;'@b", 'a - b', 'true')
    """
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    parts = printable(value).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) + part for part in parts)


def record(item: ScannedPost) -> dict[str, Any]:
    record = {name: getattr(item if hasattr(item, name) else item.post, name) for name in COLUMNS}
    return record | {"flagged_at": iso_time(item.flagged_at) if item.flagged_at else None}


def _line(item: ScannedPost) -> str:
    notes = ", ".join(["unsure"] * (item.verdict == "unsure") + [words for _, words in badges(item)])
    return printable(
        f"{iso_time(item.at)} {percent(item.p_spam):>6}  {item.post.link}  {heading(item.post)}  [{notes}]"
    )
