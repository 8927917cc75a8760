"""Keeping a regex that backtracks without end from holding up the feed."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from sdml.lists.entries import ListEntry
lazy from sdml.lists.matching.subject import Subject

SECONDS_A_SEARCH = 0.05
# Once a post has taken this long, the remaining regexes get the shorter time, and no blame.
SECONDS_BEFORE_HASTE, SECONDS_IN_HASTE = 0.2, 0.002
# After this long only the operators' own entries are tried, so that padding is no way past a block.
SECONDS_A_POST = 0.4
# A rest, and not a ban, because a spammer could otherwise switch an entry off with a few crafted posts.
CUT_OFFS_BEFORE_REST, SECONDS_OF_REST = 3, 60


class TimeLimits:
    """`report` is told of each entry that is cut off."""

    def __init__(self, report: Callable[[ListEntry], None] | None = None) -> None:
        self._report = report
        self._cut_offs: Counter[ListEntry] = Counter()
        self._resting_until: dict[ListEntry, float] = {}

    def hits(self, subject: Subject, entries: Iterable[ListEntry]) -> Iterator[ListEntry]:
        started = time.thread_time()
        for entry in entries:
            if self._resting_until and time.monotonic() < self._resting_until.get(entry, 0):
                continue
            spent = time.thread_time() - started
            if entry.source and spent > SECONDS_A_POST:
                continue
            in_haste = spent > SECONDS_BEFORE_HASTE
            try:
                if subject.is_hit_by(entry, SECONDS_IN_HASTE if in_haste else SECONDS_A_SEARCH):
                    yield entry
            except TimeoutError, MemoryError:
                if not in_haste:
                    self._blame(entry)

    def _blame(self, entry: ListEntry) -> None:
        self._cut_offs[entry] += 1
        if self._cut_offs[entry] % CUT_OFFS_BEFORE_REST == 0:
            self._resting_until[entry] = time.monotonic() + SECONDS_OF_REST
        if self._report:
            self._report(entry)
