"""Hourly counts for the dashboard. Triggers on `posts` keep them, so they outlive the posts that expire."""

from collections import Counter
from typing import Literal

from sqlalchemy import Column, Connection, Integer, MetaData, Table, Text, cast, func, select

from sdml.store.daemon_state import history

# Each one's key: "posts" has none, "flags" the site, "labels" the operator's verdict on a flag,
# and "delays" the upper bound of the seconds from the event to the flag.
Name = Literal["posts", "flags", "labels", "delays"]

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


def health_by_period(connection: Connection, first_hour: int, hours: int) -> dict[int, tuple[int, float]]:
    """The lowest quota and the feed's longest silence, for each period in which the daemon ran."""
    period = cast((history.c.at / 3600 - first_hour) / hours, Integer).label("period")
    query = select(period, func.min(history.c.quota_remaining), func.max(history.c.feed_age))
    rows = connection.execute(query.where(history.c.at >= first_hour * 3600).group_by(period))
    return {row[0]: (row[1], row[2]) for row in rows}
