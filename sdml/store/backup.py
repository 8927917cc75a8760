"""Copying and checking the database files while they are in use."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from sqlalchemy import Connection

from sdml.errors import SdmlError
from sdml.store.database import PRIVATE, Database, Storage

MAY_HAVE_GONE = (
    "It was waiting when a backup was taken and may have been sent since, so it is not sent again."
)


def back_up(storage: Storage, folder: Path) -> list[Path]:
    """Copy each file, as it stood at one moment, into a new folder that appears only if all are sound."""
    if folder.exists():
        raise SdmlError(f"{folder} already exists. Name a new folder for the backup.")
    if lost := [str(database.path) for database in storage if database.is_lost()]:
        raise SdmlError(
            f"No backup was made, because sdml cannot find {' or '.join(lost)}, which it has used before. "
            "Restore what is missing from an earlier backup, or start sdml to begin anew."
        )
    if not (present := [database for database in storage if database.path.exists()]):
        raise SdmlError(f"There is nothing to back up: {storage.state.path} does not exist yet.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".sdml-backup-") as partial:
        (copies := Path(partial, "copies")).mkdir(0o700)
        for database in present:
            copy_file(database, copies / database.path.name)
        copies.rename(folder)
    return [folder / database.path.name for database in present]


def copy_file(database: Database, target: Path) -> None:
    """The copy keeps the file's format, so the release that wrote the file can open it."""
    target.touch(PRIVATE)
    with database.as_found() as source, closing(sqlite3.connect(target)) as copy:
        source.execute("SELECT count(*) FROM sqlite_master").fetchall()  # fails if it is no database
        try:
            source.backup(copy)
            _check(copy, database)
            _hold_back_outbox(copy)
            copy.execute(f"PRAGMA user_version = {1 + secrets.randbits(30)}")  # see `FileIdentity`
        except sqlite3.Error as error:
            raise SdmlError(f"Cannot copy {database.path}: {error}.") from None


def _hold_back_outbox(copy: sqlite3.Connection) -> None:
    """The original goes on to send its waiting reports and flags, so a restored copy must not."""
    if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'outbox'").fetchall():
        with copy:
            copy.execute(
                "UPDATE outbox SET progress = 'unknown', note = ? "
                "WHERE progress = 'waiting' AND action IN ('report', 'flag')",
                [MAY_HAVE_GONE],
            )


def check_integrity(database: Database) -> None:
    with database.read() as connection:
        _check(_driver(connection), database)


def _check(connection: sqlite3.Connection, database: Database) -> None:
    try:
        [finding] = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise database.damaged(finding.splitlines()[-1])


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)
