"""Opening the SQLite files, and bringing them to this release's format."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import DatabaseError, IntegrityError
lazy from alembic.command import upgrade
lazy from alembic.config import Config
lazy from filelock import FileLock

from sdml.errors import SdmlError
from sdml.store.file_identity import FileIdentity, Receipt, sqlite_uri

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the migrations inside the package; a checkout has them beside it.
MIGRATIONS = next(path for path in (_PACKAGE / "migrations", _PACKAGE.parent / "migrations") if path.is_dir())
LOCK_WAIT_SECONDS = 30
PRIVATE = 0o600  # the files hold tokens and the text of deleted posts


class StorageError(SdmlError):
    """SQLite could not do its part: a lock held too long, a full disk, a damaged file."""


class Database:
    """One SQLite file, created or migrated on first use. Safe to share between threads."""

    def __init__(
        self, path: Path, history: str, lock_wait: float = LOCK_WAIT_SECONDS, *, state: Path | None = None
    ) -> None:
        self.path = path
        self._receipt = Receipt(state, path, history) if state else None
        self._history = MIGRATIONS / history
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # sqlite3's own transaction handling is off, so that each BEGIN below is the only one.
            connect_args={"timeout": lock_wait, "isolation_level": None},
            hide_parameters=True,
            max_overflow=-1,
        )
        self._opening = threading.Lock()
        self._opened: FileIdentity | None = None

    def read(self) -> AbstractContextManager[Connection]:
        """A consistent snapshot, which blocks no writer."""
        return self._transaction("BEGIN")

    def write(self, *, wait_for_disk: bool = True) -> AbstractContextManager[Connection]:
        """A transaction that holds the write lock from its start, and commits unless its block raises.

        One that does not wait for the disk survives any crash of sdml, but a power cut can undo it.
        """
        return self._transaction(
            f"PRAGMA synchronous = {'FULL' if wait_for_disk else 'NORMAL'}", "BEGIN IMMEDIATE"
        )

    @contextmanager
    def as_found(self) -> Iterator[sqlite3.Connection]:
        """A plain connection to the file in whatever format it has. Nothing is created or migrated."""
        try:
            with closing(sqlite3.connect(sqlite_uri(self.path, "mode=rw"), uri=True)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise self._failure(error) from error

    def is_lost(self) -> bool:
        """Whether the file is missing although it once existed."""
        left_traces = Path(f"{self.path}-wal").exists() or bool(self._receipt and self._receipt.exists())
        return left_traces and not self.path.exists()

    def close(self) -> None:
        self._engine.dispose()
        self._opened = None

    def check_unchanged(self) -> None:
        """Raises `SdmlError` if the file was deleted, replaced or upgraded since it was opened."""
        with self.read() as connection:
            self._is_current(connection)

    def recent_loss(self, now: float) -> str | None:
        return self._receipt.recent_loss(now) if self._receipt else None

    def damaged(self, finding: object) -> StorageError:
        return StorageError(f"{self.path} is damaged ({finding}). Restore it from a backup.")

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[Connection]:
        try:
            file = self._open()
            self._check_in_place(file)
            with self._engine.begin() as connection:
                for statement in opening:
                    connection.exec_driver_sql(statement)
                yield connection
                self._check_in_place(file)
        except IntegrityError:
            raise
        except (DatabaseError, sqlite3.DatabaseError) as error:  # the second from a blob or a backup
            raise self._failure(getattr(error, "orig", error)) from error
        except msgspec.DecodeError as error:
            raise self.damaged("a stored value cannot be read") from error

    def _failure(self, cause: object) -> StorageError:
        if getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return self.damaged(cause)
        return StorageError(f"Cannot use the database {self.path}: {cause}.")

    def _check_in_place(self, file: FileIdentity) -> None:
        if change := file.change():
            raise StorageError(
                f"{self.path} was {change} while sdml was using it, so nothing more is stored there. "
                "Stop sdml, remove its -wal and -shm files, put the right file in place, and start again."
            )

    def _open(self) -> FileIdentity:
        with self._opening:
            if self._opened is None:
                self._create()
                with self._engine.connect() as connection:
                    current = self._is_current(connection)
                if not current:
                    self._migrate()
                self._opened = FileIdentity(self.path)
            return self._opened

    def _create(self) -> None:
        """SQLite would make the file readable by all. Its -wal and -shm files take the same mode."""
        if Path(f"{self.path}-wal").exists() and not self.path.exists():
            raise StorageError(
                f"{self.path} was deleted while it was in use. Stop any sdml that is running, and remove its "
                "-wal and -shm files. Then restore a backup, or start sdml to begin an empty one."
            )
        is_new = False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # it exists, or else SQLite will say what is wrong
            self.path.touch(PRIVATE, exist_ok=False)
            is_new = True
        if self._receipt:
            self._receipt.opened(is_new=is_new)

    def _is_current(self, connection: Connection) -> bool:
        # A migration's file name starts with its revision, which spares importing Alembic on every run.
        known = sorted(script.name.split("_")[0] for script in self._history.glob("[0-9]*.py"))
        tables = connection.exec_driver_sql("SELECT name FROM sqlite_master").scalars().all()
        if not tables:
            return False
        if "alembic_version" not in tables:
            raise SdmlError(f"{self.path} is another program's database. Set 'database' to a new file.")
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if revision not in known:
            raise SdmlError(
                f"{self.path} was written by a newer release of sdml (format {revision}), "
                "and was left untouched. Upgrade sdml to open it."
            )
        return bool(revision == known[-1])

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        config.set_main_option("path_separator", "newline")
        config.set_main_option("version_locations", str(self._history).replace("%", "%%"))
        # SQLite does not wait for its lock when it changes the journal mode, so two first runs need ours.
        with _ALEMBIC, FileLock(f"{self.path}.lock"), self._engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config.attributes["connection"] = connection
            upgrade(config, "head")


# Alembic keeps the running migration in module globals.
_ALEMBIC = threading.Lock()


class Storage:
    """sdml's three files. They are apart so that a bulk write never holds up a flag."""

    def __init__(self, database: Path, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self.state = Database(database, "state", lock_wait, state=database)
        self.corpus, self.models = (
            Database(database.with_suffix(f".{history}{database.suffix}"), history, lock_wait, state=database)
            for history in ("corpus", "models")
        )

    def __iter__(self) -> Iterator[Database]:
        return iter((self.state, self.corpus, self.models))

    def close(self) -> None:
        for database in self:
            database.close()
