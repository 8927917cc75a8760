"""One operator's place at the queue, on the page or in a terminal."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sdml.review.desk import Desk, Wave
from sdml.store.database import StorageError
from sdml.store.state.posts import search
from sdml.store.state.posts.search import Filter, ScannedPost
from sdml.store.state.review import decisions, labels, seats

MOST_ENTRIES = 50


@dataclass(frozen=True)
class QueueView:
    waves: list[Wave]
    total: int
    readers: dict[str, str]  # who else has a post open, by its key
    gone: list[ScannedPost]  # those of the posts to keep in view that no longer wait
    news: str  # why the first of those does not

    def reader_of(self, wave: Wave) -> str | None:
        return next((self.readers[key] for key in wave.keys if key in self.readers), None)

    def next_free(self, preferred: Sequence[str], *, back: bool = False) -> Wave | None:
        """The entry of the first of these posts that waits, or else the top one.

        Entries that others have open come last, except the first post's when the operator goes `back` to it.
        """
        holding = {key: wave for wave in self.waves for key in wave.keys}
        if back and preferred and preferred[0] in holding:
            return holding[preferred[0]]
        ranked = [holding[key] for key in (*preferred, *holding) if key in holding]
        return min(ranked, key=lambda wave: self.reader_of(wave) is not None, default=None)


@dataclass(frozen=True)
class Seat:
    desk: Desk
    wanted: Filter
    name: str  # the browser's or the terminal's own
    who: str

    def view(self, keep: Sequence[str] = (), skipped: Collection[str] = ()) -> QueueView:
        """The newest entries that wait, and the posts to `keep`, however far arrivals have pushed them."""
        state, skipped = self.desk.storage.state, set(skipped)
        items = self.desk.waiting(self.wanted, beyond=len(skipped))
        listed = {item.post.key for item in items}
        others = self.stored([key for key in keep if key not in listed])
        with state.read() as connection:
            total = search.count(connection, self.wanted)
            among = replace(self.wanted, seqs=tuple(item.seq for item in others))
            pushed_down = {item.seq for item in search.find(connection, among)} if others else set()
            gone = [item for item in others if item.seq not in pushed_down]
        waves = self.desk.waves(items + [item for item in others if item.seq in pushed_down])
        waves = [wave for wave in waves if not skipped.issuperset(wave.keys)]
        return QueueView(
            waves[:MOST_ENTRIES] + [wave for wave in waves[MOST_ENTRIES:] if {*keep} & {*wave.keys}],
            total,
            seats.taken(state, self.name, time.time()),
            gone,
            self._why_gone(gone[0]) if gone else "",
        )

    def exactly(self, keys: Sequence[str]) -> Wave | None:
        """An entry of just these posts, wherever they stand now."""
        if not (items := self.stored(keys)):
            return None
        return Wave(items, [name for wave in self.desk.waves(items) for name in wave.contacts], chosen=True)

    def show(self, key: str) -> None:
        """Let the others know which post is open here, if any."""
        with suppress(StorageError):  # only a courtesy
            seats.sit(self.desk.storage.state, self.name, self.who, key, time.time())

    def stored(self, keys: Sequence[str]) -> list[ScannedPost]:
        parts = (key.rpartition("/") for key in dict.fromkeys(keys))
        found = (self.desk.stored(site, int(id)) for site, _, id in parts if id.isdecimal() and len(id) < 17)
        return list(filter(None, found))

    def _why_gone(self, item: ScannedPost) -> str:
        if item.is_judged:
            with self.desk.storage.state.read() as connection:
                if last := labels.latest(connection, item.post.key, "operator" if item.label else "charcoal"):
                    return decisions.describe(last, "this")
        return "This now looks fine to sdml" if item.verdict == "ham" else "This has left the queue"
