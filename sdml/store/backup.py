"""Copying and checking the database files while they are in use."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from sdml.errors import SdmlError
from sdml.store.database import Database, Storage


def back_up(storage: Storage, folder: Path) -> list[Path]:
    """Copy each file, as it stood at one moment, into a new folder that appears only when it is complete."""
    if folder.exists():
        raise SdmlError(f"{folder} already exists. Name a new folder for the backup.")
    if not storage.state.path.exists() and not storage.corpus.path.exists():
        raise SdmlError(f"There is nothing to back up: {storage.state.path} does not exist yet.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".sdml-backup-") as partial:
        (copies := Path(partial, "copies")).mkdir()
        for database in storage:
            copy_file(database, copies / database.path.name)
        copies.rename(folder)
    return [folder / database.path.name for database in storage]


def copy_file(database: Database, target: Path) -> None:
    try:
        with database.read() as connection, closing(sqlite3.connect(target)) as copy:
            cast(sqlite3.Connection, connection.connection.driver_connection).backup(copy)
    except sqlite3.Error as error:
        raise SdmlError(f"Cannot copy {database.path}: {error}.") from None


def check_integrity(database: Database) -> None:
    with database.read() as connection:
        finding = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
    if finding != "ok":
        raise SdmlError(f"{database.path} is damaged ({finding}). Restore it from a backup.")
