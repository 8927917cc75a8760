"""Keeping a regex that backtracks without end from holding up the feed."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from sdml.lists.entries import ListEntry

if TYPE_CHECKING:
    from sdml.lists.subject import Subject

SECONDS_A_SEARCH = 0.05
# Once this many regexes were cut off on a post, the rest get the shorter time, and no blame.
CUT_OFFS_A_POST, SECONDS_IN_HASTE = 2, 0.002
# A rest, and not a ban, because a spammer could otherwise switch an entry off with a few crafted posts.
CUT_OFFS_BEFORE_REST, SECONDS_OF_REST = 3, 60


class TimeLimits:
    """`report` is told of each entry that is cut off."""

    def __init__(self, report: Callable[[ListEntry], None] | None = None) -> None:
        self._report = report
        self._cut_offs: Counter[ListEntry] = Counter()
        self._resting_until: dict[ListEntry, float] = {}

    def hits(self, subject: "Subject", entries: Iterable[ListEntry]) -> Iterator[ListEntry]:
        cut_offs = 0
        for entry in entries:
            if self._resting_until and time.monotonic() < self._resting_until.get(entry, 0):
                continue
            in_haste = cut_offs >= CUT_OFFS_A_POST
            try:
                if subject.is_hit_by(entry, SECONDS_IN_HASTE if in_haste else SECONDS_A_SEARCH):
                    yield entry
            except (TimeoutError, MemoryError):
                cut_offs += 1
                if not in_haste:
                    self._blame(entry)

    def _blame(self, entry: ListEntry) -> None:
        self._cut_offs[entry] += 1
        if self._cut_offs[entry] % CUT_OFFS_BEFORE_REST == 0:
            self._resting_until[entry] = time.monotonic() + SECONDS_OF_REST
        if self._report:
            self._report(entry)
