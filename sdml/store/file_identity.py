"""Noticing that a database file is no longer the one that was opened.

SQLite goes on writing to a deleted file without complaint, and all of that is lost when the process ends.
"""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

from sdml.clock import DAY, has_passed

LOSS_TOLD_FOR = 7 * DAY


class FileIdentity:
    """What the file at a path was when it was opened."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = path.stat()
        self._stamp = _stamp(path)

    def change(self) -> str | None:
        """What has happened to the file, if anything has."""
        try:
            now = self._path.stat()
        except FileNotFoundError:
            return "deleted"
        if (now.st_dev, now.st_ino) != (self._seen.st_dev, self._seen.st_ino):
            return "replaced"
        # `cp` writes into the same inode. Each backup has a stamp of its own, so that this shows.
        if now.st_mtime_ns != self._seen.st_mtime_ns and (stamp := _stamp(self._path)) is not None:
            if self._stamp not in (None, stamp):
                return "replaced"
            self._seen, self._stamp = now, stamp
        return None


def sqlite_uri(path: Path, options: str) -> str:
    """`Path.as_uri` would do, but it imports an HTTP client, which slows every command."""
    return f"file://{quote(bytes(path.absolute()))}?{options}"


def _stamp(path: Path) -> int | None:
    """The stamp in the file itself, whatever its log says. None if a checkpoint is in the way."""
    # Read through SQLite, since closing any other handle on the file would drop this process's locks.
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(sqlite_uri(path, "immutable=1"), uri=True)) as connection,
    ):
        return int(connection.execute("PRAGMA user_version").fetchone()[0])
    return None


class Receipt:
    """A small file beside the state's, which says that one of the three databases has existed.

    Without it, a lost corpus or model would look like a first run. It holds the time of the last loss.
    """

    def __init__(self, state: Path, path: Path, history: str) -> None:
        self._state, self._path = state, path
        self._receipt = state.with_name(f"{state.name}.has-{history}")
        self._warning = (
            f"{path} had gone missing, so sdml began an empty one. Restore it from a backup, or run "
            f"'sdml refresh'. Deleting {self._receipt.name} ends this warning."
        )

    def exists(self) -> bool:
        return self._receipt.exists()

    def opened(self, *, is_new: bool) -> None:
        with suppress(OSError):
            # A new state is a fresh start, and no loss.
            if is_new and self._path != self._state and self._receipt.exists() and self._state.exists():
                self._receipt.write_text(str(time.time()))
                logging.getLogger("sdml").warning(self._warning)
            elif is_new or not self._receipt.exists():
                self._receipt.write_text("")

    def recent_loss(self, now: float) -> str | None:
        with suppress(OSError, ValueError):
            if not has_passed(LOSS_TOLD_FOR, since=float(self._receipt.read_text()), now=now):
                return self._warning
        return None
