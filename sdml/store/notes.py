"""Small named values that outlive a process, as JSON."""

import msgspec
from sqlalchemy import Column, Connection, LargeBinary, MetaData, Table, Text, bindparam, select

notes = Table("notes", MetaData(), Column("name", Text, primary_key=True), Column("value", LargeBinary))
_READ = select(notes.c.value).where(notes.c.name == bindparam("name"))
_WRITE = notes.insert().prefix_with("OR REPLACE")


def read[T](connection: Connection, name: str, kind: type[T]) -> T | None:
    value = connection.scalar(_READ, {"name": name})
    return None if value is None else msgspec.json.decode(value, type=kind)


def write(connection: Connection, name: str, value: object) -> None:
    connection.execute(_WRITE, {"name": name, "value": msgspec.json.encode(value)})
