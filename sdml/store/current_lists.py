"""The lists as they stand, compiled once and then kept up with each change."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sdml.errors import SdmlError
from sdml.lists.entries import ListEntry
from sdml.lists.matching.matcher import Lists
from sdml.lists.matching.time_limits import TimeLimits
from sdml.settings.model import ModelSettings
from sdml.store.database import Database, Storage
from sdml.store.hit_counting import count_hits, uncounted
from sdml.store.state.lists import list_entries, list_hits
from sdml.store.state.lists.list_entries import HITS_SHARD
from sdml.text.printable import printable
lazy from sdml.lists.matching.index import EntryIndex

# This much is done before `get` returns, so that an operator's own change shows at once. Each takes up to
# 20 ms. More, as after a sync, is done on another thread while scoring goes on with the lists as they were.
SHARDS_AT_ONCE = 2
LABELS_AT_ONCE = 10
# Counts and cut-offs can be written later or never, so scoring does not wait long for the lock.
LOCK_WAIT_SECONDS = 0.1


class CurrentLists:
    def __init__(self, storage: Storage, settings: ModelSettings) -> None:
        self._state = storage.state
        self._lists = Lists(unsure_from=settings.unsure_from, limits=TimeLimits(_CutOffs(storage.state.path)))
        self._stamps: dict[int, int] | None = None
        self._shards: dict[int, EntryIndex] = {}
        self._compiling, self._counting = threading.Lock(), threading.Lock()

    def get(self) -> Lists:
        """Cheap while nothing has changed. The first call waits for everything."""
        first = self._stamps is None
        with self._state.read() as connection:
            stamps = list_entries.stamps(connection)
            behind = uncounted(connection) if stamps else 0
        if stale := len(self._stale(stamps)) or first:
            now = first or stale <= SHARDS_AT_ONCE
            _work(self._compiling, self._compile, now=now, wait=now)
        if behind and not self._compiling.locked():
            _work(self._counting, self._count, now=first or behind <= LABELS_AT_ONCE, wait=False)
        return self._lists

    def settled(self) -> Lists:
        """The lists with every change so far compiled and counted, however long that takes."""
        with self._compiling:
            self._compile()
        with self._counting:
            self._count()
        return self._lists

    def _stale(self, stamps: dict[int, int]) -> set[int]:
        return {shard for shard, _ in stamps.items() ^ (self._stamps or {}).items()}

    def _compile(self) -> None:
        labelled, shards = self._lists.labelled, dict(self._shards)
        with self._state.read() as connection:
            stamps = list_entries.stamps(connection)
            for shard in self._stale(stamps):
                shards.pop(shard, None)
                if shard == HITS_SHARD:
                    labelled = list_hits.by_entry(connection)
                elif entries := list_entries.in_shard(connection, shard):
                    shards[shard] = EntryIndex(entries)
        indexes = tuple(shards[shard] for shard in sorted(shards))
        self._lists = replace(self._lists, indexes=indexes, labelled=labelled)
        self._shards, self._stamps = shards, stamps

    def _count(self) -> None:
        with (
            suppress(SdmlError),
            closing(Database(self._state.path, "state", LOCK_WAIT_SECONDS)) as impatient,
        ):
            count_hits(impatient, self._lists)
        with self._compiling:
            self._compile()


def _work(lock: threading.Lock, task: Callable[[], None], *, now: bool, wait: bool) -> None:
    """Do a task here or on a new thread, unless another thread is at it and there is no call to wait."""

    def run() -> None:
        try:
            task()
        finally:
            lock.release()

    if lock.acquire(blocking=wait):
        run() if now else threading.Thread(target=run, name="lists", daemon=True).start()


@dataclass(frozen=True)
class _CutOffs:
    """Names a regex that ran out of time in the log, and keeps that for the Lists page."""

    database: Path
    process: int = field(default_factory=os.getpid)

    def __call__(self, entry: ListEntry) -> None:
        where = entry.source or "your own list"
        logging.getLogger("sdml").warning(
            printable(f"The {entry} of {where} took too long, and was cut off.")
        )
        # SQLite's locks do not survive a fork, so a worker of `score` only logs.
        if os.getpid() == self.process:
            state = Database(self.database, "state", LOCK_WAIT_SECONDS)
            with suppress(SdmlError), closing(state), state.write(wait_for_disk=False) as connection:
                list_entries.note_cut_off(connection, entry.id)
