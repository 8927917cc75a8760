"""Where an import's records wait until every file has been read.

That keeps a bad file away from the corpus, and brings all versions of a post together without holding them
in memory. It is a nameless SQLite file, which vanishes however the process ends.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import OperationalError

from sdml.store.database import StorageError

BATCH_RECORDS = 2000
BATCH_BYTES = 8 << 20


class Staging:
    def __init__(self, connection: Connection) -> None:
        self._run = connection.exec_driver_sql
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE staged (seq INTEGER PRIMARY KEY, key TEXT, size INTEGER, record BLOB)")
        self.count = 0

    def add(self, records: Iterable[tuple[str, bytes]]) -> None:
        """Take records, each under its post's key."""
        for batch in _batches(((key, len(record), record) for key, record in records), lambda row: row[1]):
            self._run("INSERT INTO staged (key, size, record) VALUES (?, ?, ?)", batch)
            self.count += len(batch)

    def batches(self) -> Iterator[Iterator[bytes]]:
        """The records in their order, except that all with one key come in the batch of the first."""
        self._run("CREATE INDEX by_key ON staged (key, size)")
        keys = self._run("SELECT key, max(size) FROM staged GROUP BY key ORDER BY min(seq)")
        for batch in _batches(keys, lambda row: row[1]):
            seqs = f"SELECT seq FROM staged WHERE key IN ({','.join('?' * len(batch))})"
            query = f"SELECT record FROM staged WHERE seq IN ({seqs}) ORDER BY seq"
            yield iter(self._run(query, tuple(key for key, _ in batch)).scalars())


@contextmanager
def staging() -> Iterator[Staging]:
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(""), hide_parameters=True)
    try:
        with engine.connect() as connection:
            yield Staging(connection)
    except OperationalError as error:
        raise StorageError(
            f"Cannot write the import's temporary file: {error.orig}. Set TMPDIR to a folder with more room."
        ) from error
    finally:
        engine.dispose()


def _batches[T](items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == BATCH_RECORDS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
