"""The operators' block and allow lists."""

import time
from typing import NamedTuple

from sqlalchemy import Column, Connection, Float, MetaData, Table, Text, select

from sdml.lists.rules import Rule

rules = Table(
    "rules",
    MetaData(),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("action", Text),
    Column("who", Text),
    Column("at", Float),
)


class Listing(NamedTuple):
    rule: Rule
    who: str
    at: float


def listings(connection: Connection) -> list[Listing]:
    """Every entry, oldest first."""
    rows = connection.execute(select(rules).order_by(rules.c.at))
    return [Listing(Rule(row.kind, row.value, row.action), row.who, row.at) for row in rows]


def all_rules(connection: Connection) -> list[Rule]:
    return [listing.rule for listing in listings(connection)]


def add(connection: Connection, rule: Rule, who: str) -> None:
    """List an entry, moving it if it is on the other list."""
    connection.execute(
        rules.insert().prefix_with("OR REPLACE"), rule._asdict() | {"who": who, "at": time.time()}
    )


def remove(connection: Connection, kind: str, value: str) -> bool:
    return connection.execute(rules.delete().filter_by(kind=kind, value=value)).rowcount > 0
