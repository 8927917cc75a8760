"""Hourly counts for the dashboard. Triggers keep them, so they outlive the posts that expire."""

from collections import Counter
from typing import Literal

from sqlalchemy import Column, Connection, Integer, MetaData, Table, Text, func, select

# Each one's key: "posts" has none, "flags" the site, "labels" the operator's verdict on a flag,
# and "delays" the upper bound of the seconds from the event to the flag.
# "quota" and "silence" are no counts: they are the least quota left and the feed's longest wait in seconds.
Name = Literal["posts", "flags", "labels", "delays", "quota", "silence"]

tallies = Table(
    "tallies",
    MetaData(),
    Column("name", Text, primary_key=True),
    Column("hour", Integer, primary_key=True),  # since the Unix epoch
    Column("key", Text, primary_key=True),
    Column("count", Integer),
)


def by_hour(connection: Connection, name: Name, first_hour: int, key: str | None = None) -> Counter[int]:
    query = select(tallies.c.hour, func.sum(tallies.c.count)).filter_by(name=name)
    query = query if key is None else query.filter_by(key=key)
    rows = connection.execute(query.where(tallies.c.hour >= first_hour).group_by(tallies.c.hour))
    return Counter({row[0]: row[1] for row in rows})


def by_key(connection: Connection, name: Name, first_hour: int) -> Counter[str]:
    query = select(tallies.c.key, func.sum(tallies.c.count)).filter_by(name=name)
    rows = connection.execute(query.where(tallies.c.hour >= first_hour).group_by(tallies.c.key))
    return Counter({row[0]: row[1] for row in rows})
