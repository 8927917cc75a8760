"""The dashboard's counts. Flags are never forgotten, so they are counted where they are stored.

Ordinary posts expire, so triggers count those by the minute, with the quota and the feed's silences.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Column, ColumnElement, Connection, Integer, MetaData, Table, Text, case, func, select

from sdml.store.state.posts.readings import post_contacts
from sdml.store.state.posts.scanned import posts

# "quota" and "silence" are no counts: they are the least quota left and the feed's longest wait in seconds.
TallyName = Literal["posts", "quota", "silence"]
_OF_A_PERIOD: dict[TallyName, Any] = {"posts": func.sum, "quota": func.min, "silence": func.max}

tallies = Table(
    "tallies",
    MetaData(),
    Column("name", Text, primary_key=True),
    Column("minute", Integer, primary_key=True),  # since the Unix epoch
    Column("count", Integer),
)


def by_period(connection: Connection, name: TallyName, window: range) -> dict[int, int]:
    """A figure for each step of a window of Unix seconds, by the step's number."""
    period = (tallies.c.minute * 60 - window.start) // window.step
    query = select(period, _OF_A_PERIOD[name](tallies.c.count)).filter_by(name=name)
    rows = connection.execute(
        query.where(tallies.c.minute.between(window.start // 60, window.stop // 60 - 1)).group_by(period)
    )
    return {row[0]: row[1] for row in rows}


def flags_by_period(connection: Connection, window: range) -> Counter[tuple[int, str | None]]:
    """How many posts were flagged in each such period, by their label."""
    period = (posts.c.flagged_at - window.start).cast(Integer) // window.step
    query = select(period, posts.c.last_label, func.count()).where(_raised(window))
    rows = connection.execute(query.group_by(period, posts.c.last_label))
    return Counter({(row[0], row[1]): row[2] for row in rows})


def flags_by_site(connection: Connection, window: range) -> Counter[str]:
    # The expression keeps SQLite from walking an index of every post for the sake of its order.
    query = select(posts.c.site, func.count()).where(_raised(window)).group_by(posts.c.site + "")
    return Counter({row[0]: row[1] for row in connection.execute(query)})


def flags_by_delay(connection: Connection, window: range, bounds: Sequence[float]) -> list[int]:
    """How many flags took less than each of these rising bounds, and no less than the one before."""
    place = case(*((posts.c.flag_delay < bound, place) for place, bound in enumerate(bounds)))
    rows = connection.execute(select(place, func.count()).where(_raised(window)).group_by(place))
    counts = Counter({row[0]: row[1] for row in rows})
    return [counts[place] for place in range(len(bounds))]


def flags_by_domain(connection: Connection, window: range) -> list[tuple[str, int]]:
    """The domains that most flags hold, as contacts, with how many do."""
    contact = post_contacts.c.contact
    flagged = post_contacts.c.seq.in_(select(posts.c.seq).where(_raised(window)))
    query = (
        select(contact, func.count())
        .where(flagged, (contact + "").startswith("domain:"))
        .group_by(contact + "")
    )
    return [
        (row[0], row[1])
        for row in connection.execute(query.order_by(func.count().desc(), contact).limit(200))
    ]


def _raised(window: range) -> ColumnElement[bool]:
    return (
        (posts.c.flagged_at >= window.start)
        & (posts.c.flagged_at < window.stop)
        & (posts.c.origin != "check")
    )
