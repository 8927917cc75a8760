"""The operators' block and allow lists."""

from sqlalchemy import Column, Connection, Float, MetaData, Table, Text, select

from sdml.model.rules import Rule

rules = Table(
    "rules",
    MetaData(),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("action", Text),
    Column("who", Text),
    Column("at", Float),
)


def all_rules(connection: Connection) -> list[Rule]:
    rows = connection.execute(select(rules.c.kind, rules.c.value, rules.c.action).order_by(rules.c.at))
    return [Rule(*row) for row in rows]
