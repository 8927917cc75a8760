"""The prepared models. One is active, and a few earlier ones are kept for rolling back."""

import time
from collections.abc import Mapping
from itertools import dropwhile
from typing import TypeVar

import msgspec
from sqlalchemy import Boolean, Column, Connection, Integer, LargeBinary, MetaData, Table, Text, select, sql

from sdml.errors import SdmlError
from sdml.model.model import Fit, Model, ModelRecord, Starter
from sdml.model.packing import pack, unpack
from sdml.model.vocabulary import Vocabulary
from sdml.store.database import Storage
from sdml.store.models.starter import starter_version
from sdml.text.tokens import TOKENIZER

T = TypeVar("T")
MODELS_KEPT = 5

metadata = MetaData()
models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("active", Boolean),
    Column("record", Text),
)
parts = Table("parts", metadata, Column("model", Integer), Column("name", Text), Column("data", LargeBinary))
_words = sql.table("words", sql.column("model"))


def records(connection: Connection) -> list[ModelRecord]:
    """Newest first."""
    return [
        msgspec.structs.replace(msgspec.json.decode(record, type=ModelRecord), id=number, active=active)
        for number, active, record in connection.execute(select(models).order_by(models.c.id.desc()))
    ]


def active_record(connection: Connection) -> ModelRecord | None:
    return next((record for record in records(connection) if record.active), None)


def active_model(storage: Storage) -> ModelRecord | None:
    """The prepared model in use, or None if there is only the starter."""
    with storage.models.read() as connection:
        record = active_record(connection)
    return None if record is None or record.starter_alone else record


def save(
    connection: Connection, record: ModelRecord, vocabulary: Vocabulary, fit: Fit, more: Mapping[str, object]
) -> int:
    """Store a model, make it the active one and return its number."""
    row = {"active": False, "record": msgspec.json.encode(record).decode()}
    number = connection.execute(models.insert(), row).lastrowid
    for name, part in {"model": Model(vocabulary.counts, fit), **more}.items():
        save_part(connection, number, name, part)
    if rows := [(number, *row) for row in sorted(vocabulary.word_rows())]:
        connection.exec_driver_sql("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    activate(connection, number)
    old = [each.id for each in records(connection)[MODELS_KEPT:]]
    connection.execute(_words.delete().where(_words.c.model.in_(old)))
    connection.execute(parts.delete().where(parts.c.model.in_(old)))
    connection.execute(models.delete().where(models.c.id.in_(old)))
    return number


def save_starter_alone(connection: Connection, starter: Starter) -> None:
    record = ModelRecord(created_at=time.time(), tokenizer=TOKENIZER, starter=starter_version())
    save(connection, record, starter.vocabulary, starter.fit, {})


def before_active(connection: Connection) -> int:
    earlier = list(dropwhile(lambda record: not record.active, records(connection)))[1:]
    if not earlier:
        raise SdmlError("There is no earlier model to roll back to.")
    return earlier[0].id


def activate(connection: Connection, number: int) -> None:
    if all(record.id != number for record in records(connection)):
        raise SdmlError(f"There is no model {number}. 'sdml models' lists them.")
    connection.execute(models.update().values(active=models.c.id == number))


def save_part(connection: Connection, number: int, name: str, part: object) -> None:
    connection.execute(
        parts.insert().prefix_with("OR REPLACE"), {"model": number, "name": name, "data": pack(part)}
    )


def load_part(connection: Connection, number: int, name: str, kind: type[T]) -> T | None:
    row = connection.scalar(select(sql.column("rowid")).select_from(parts).filter_by(model=number, name=name))
    if row is None:
        return None
    # Read as a blob, tens of megabytes are copied once instead of three times.
    with connection.connection.blobopen("parts", "data", row, readonly=True) as blob:
        return unpack(blob.read(), kind)
