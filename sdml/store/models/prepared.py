"""The prepared models. One is active, and a few earlier ones are kept for rolling back."""

import time
import zlib
from collections.abc import Mapping
from itertools import dropwhile

import msgspec
from sqlalchemy import Boolean, Column, Connection, Integer, LargeBinary, MetaData, Table, Text, select, sql

from sdml.errors import SdmlError
from sdml.model.artifact import Model, ModelRecord, Starter
from sdml.model.counts.vocabulary import Vocabulary
from sdml.model.packing import pack, unpack
from sdml.settings.model import ModelSettings
from sdml.store.database import Storage
from sdml.store.models.starter import starter_version
from sdml.text.tokens import TOKENIZER

MODELS_KEPT = 5

metadata = MetaData()
models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("active", Boolean),
    Column("pinned", Boolean),
    Column("record", Text),
)
parts = Table(
    "parts",
    metadata,
    Column("model", Integer),
    Column("name", Text),
    Column("data", LargeBinary),
    Column("checksum", Integer),
)
_words = sql.table("words", sql.column("model"))


def records(connection: Connection) -> list[ModelRecord]:
    """Newest first."""
    return [
        msgspec.structs.replace(
            msgspec.json.decode(record, type=ModelRecord), id=number, active=active, pinned=pinned
        )
        for number, active, pinned, record in connection.execute(select(models).order_by(models.c.id.desc()))
    ]


def active_record(connection: Connection) -> ModelRecord | None:
    return next((record for record in records(connection) if record.active), None)


def active_model(storage: Storage) -> ModelRecord | None:
    """The prepared model in use, or None if there is only the starter."""
    with storage.models.read() as connection:
        record = active_record(connection)
    return None if record is None or record.starter_alone else record


def save(
    connection: Connection,
    record: ModelRecord,
    vocabulary: Vocabulary,
    model: Model,
    more: Mapping[str, object],
) -> int:
    """Store a model and return its number. It becomes the active one, unless another is pinned."""
    row = {"active": False, "pinned": False, "record": msgspec.json.encode(record).decode()}
    number = connection.execute(models.insert(), row).lastrowid
    for name, part in {"model": model, **more}.items():
        save_part(connection, number, name, part)
    if rows := [(number, *row) for row in sorted(vocabulary.word_rows(model.counts))]:
        connection.exec_driver_sql("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    if not any(each.pinned for each in records(connection)):
        _make_active(connection, number, pinned=False)
    by_worth = sorted(records(connection), key=lambda each: not each.active)
    old = [each.id for each in by_worth[MODELS_KEPT:]]
    connection.execute(_words.delete().where(_words.c.model.in_(old)))
    connection.execute(parts.delete().where(parts.c.model.in_(old)))
    connection.execute(models.delete().where(models.c.id.in_(old)))
    return number


def save_starter_alone(connection: Connection, starter: Starter) -> ModelRecord:
    """Store this release's starter model, unless it is there."""
    record = ModelRecord(created_at=time.time(), tokenizer=TOKENIZER, starter=starter_version())
    if stored := [
        each for each in records(connection) if each.starter_alone and each.starter == record.starter
    ]:
        return stored[0]
    pinned = any(each.pinned for each in records(connection))
    number = save(connection, record, starter.vocabulary, Model(starter.vocabulary.counts, starter.fit), {})
    # An operator who went back to the starter alone keeps that choice.
    _make_active(connection, number, pinned=pinned)
    return records(connection)[0]


def before_active(connection: Connection, settings: ModelSettings) -> int:
    earlier = list(dropwhile(lambda record: not record.active, records(connection)))[1:]
    if not (suitable := [record for record in earlier if suits(record, settings)]):
        which = " that suits this release and these settings" if earlier else ""
        raise SdmlError(f"There is no earlier model{which} to roll back to.")
    return suitable[0].id


def newest_suitable(connection: Connection, settings: ModelSettings) -> ModelRecord | None:
    return next((record for record in records(connection) if suits(record, settings)), None)


def activate(connection: Connection, number: int, settings: ModelSettings) -> None:
    """Going back to any but the newest suitable model pins it, or the next refresh would undo that."""
    wanted = next((record for record in records(connection) if record.id == number), None)
    if not wanted:
        raise SdmlError(f"There is no model {number}. 'sdml models' lists them.")
    if reason := why_unsuitable(wanted, settings):
        raise SdmlError(f"Model {number} {reason}, and cannot be used.")
    _make_active(connection, number, pinned=wanted != newest_suitable(connection, settings))


def _make_active(connection: Connection, number: int, *, pinned: bool) -> None:
    chosen = models.c.id == number
    connection.execute(models.update().values(active=chosen, pinned=chosen & pinned))


def release(connection: Connection) -> None:
    connection.execute(models.update().values(pinned=False))


def is_usable(record: ModelRecord) -> bool:
    return record.tokenizer == TOKENIZER


def suits(record: ModelRecord, settings: ModelSettings) -> bool:
    return not why_unsuitable(record, settings)


def why_unsuitable(record: ModelRecord, settings: ModelSettings) -> str | None:
    if not is_usable(record):
        return "was made by another release"
    if bool(record.starter) != settings.starter:
        return f"needs the setting model.starter = {'true' if record.starter else 'false'}"
    return None


def save_part(connection: Connection, number: int, name: str, part: object) -> None:
    data = pack(part)
    row = {"model": number, "name": name, "data": data, "checksum": zlib.crc32(data)}
    connection.execute(parts.insert().prefix_with("OR REPLACE"), row)


def load_part[T](connection: Connection, number: int, name: str, kind: type[T]) -> T | None:
    row = connection.execute(
        select(sql.column("rowid", Integer), parts.c.checksum).where(
            parts.c.model == number, parts.c.name == name
        )
    ).first()
    if row is None:
        return None
    # Read as a blob, tens of megabytes are copied once instead of three times.
    with connection.connection.blobopen("parts", "data", row.rowid, readonly=True) as blob:
        data = blob.read()
    # SQLite cannot tell when the middle of a blob has been overwritten.
    if row.checksum not in (None, zlib.crc32(data)):
        raise msgspec.DecodeError(f"model {number} fails its checksum")
    return unpack(data, kind)
