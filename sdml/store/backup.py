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


def back_up(storage: Storage, folder: Path) -> list[Path]:
    """Copy each file, as it stood at one moment, into a new folder that appears only if all are sound."""
    if folder.exists():
        raise SdmlError(f"{folder} already exists. Name a new folder for the backup.")
    if not storage.state.path.exists() and not storage.corpus.path.exists():
        raise SdmlError(f"There is nothing to back up: {storage.state.path} does not exist yet.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".sdml-backup-") as partial:
        (copies := Path(partial, "copies")).mkdir(0o700)
        for database in storage:
            copy_file(database, copies / database.path.name)
        copies.rename(folder)
    return [folder / database.path.name for database in storage]


def copy_file(database: Database, target: Path) -> None:
    target.touch(PRIVATE)
    with database.read() as connection, closing(sqlite3.connect(target)) as copy:
        try:
            _driver(connection).backup(copy)
            _check(copy, database)
            copy.execute(f"PRAGMA user_version = {1 + secrets.randbits(30)}")  # see `FileIdentity`
        except sqlite3.Error as error:
            raise SdmlError(f"Cannot copy {database.path}: {error}.") from None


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
