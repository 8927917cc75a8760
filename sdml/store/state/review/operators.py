"""The named operators, and the browsers that are signed in. Of each secret, only a hash is stored."""

import unicodedata
from typing import NamedTuple

from sqlalchemy import Column, Connection, Float, MetaData, Table, Text, bindparam, select

metadata = MetaData()
operators = Table(
    "operators",
    metadata,
    Column("folded_name", Text, primary_key=True),
    Column("name", Text),
    Column("password_hash", Text),
    Column("token_hash", Text),
    Column("added_at", Float),
)
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("cookie_hash", Text, primary_key=True),
    Column("name", Text),
    Column("expires_at", Float),
)


class Operator(NamedTuple):
    name: str
    password_hash: str
    token_hash: str
    added_at: float


# Built once, because every request to the page runs one of them.
_ALL = select(*(operators.c[name] for name in Operator._fields)).order_by(operators.c.folded_name)
_ANY = _ALL.limit(1)
_BY_NAME = _ALL.where(operators.c.folded_name == bindparam("key"))
_BY_TOKEN = _ALL.where(operators.c.token_hash == bindparam("key"))


def everyone(connection: Connection) -> list[Operator]:
    return [Operator(*row) for row in connection.execute(_ALL)]


def exist(connection: Connection) -> bool:
    return connection.execute(_ANY).first() is not None


def named(connection: Connection, name: str) -> Operator | None:
    """Whatever the name's letter case."""
    row = connection.execute(_BY_NAME, {"key": _folded(name)}).first()
    return Operator(*row) if row else None


def with_token(connection: Connection, token_hash: str) -> Operator | None:
    row = connection.execute(_BY_TOKEN, {"key": token_hash}).first()
    return Operator(*row) if row else None


def add(connection: Connection, operator: Operator) -> bool:
    """False if the name is taken."""
    row = operator._asdict() | {"folded_name": _folded(operator.name)}
    return connection.execute(operators.insert().prefix_with("OR IGNORE"), row).rowcount > 0


def update(connection: Connection, name: str, **hashes: str) -> None:
    connection.execute(operators.update().filter_by(folded_name=_folded(name)).values(hashes))


def remove(connection: Connection, name: str) -> None:
    connection.execute(operators.delete().filter_by(folded_name=_folded(name)))


def add_sign_in(connection: Connection, cookie_hash: str, name: str, *, now: float, seconds: float) -> None:
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at < now))
    connection.execute(
        sign_ins.insert(), {"cookie_hash": cookie_hash, "name": name, "expires_at": now + seconds}
    )


def signed_in(connection: Connection, cookie_hash: str, now: float) -> str | None:
    query = select(sign_ins.c.name).filter_by(cookie_hash=cookie_hash).where(sign_ins.c.expires_at >= now)
    name: str | None = connection.scalar(query)
    return name


def end_sign_in(connection: Connection, cookie_hash: str) -> None:
    connection.execute(sign_ins.delete().filter_by(cookie_hash=cookie_hash))


def end_sign_ins_of(connection: Connection, name: str) -> None:
    connection.execute(sign_ins.delete().filter_by(name=name))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
