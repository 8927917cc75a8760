"""What each alert destination has been told, so that a restart repeats nothing."""

from collections.abc import Iterable

from sqlalchemy import Column, Connection, Float, Integer, MetaData, Table, Text, select, sql

alerts = Table(
    "alerts",
    MetaData(),
    Column("destination", Text, primary_key=True),  # a digest: the URL itself holds a secret
    Column("subject", Text, primary_key=True),
    Column("at", Float),  # the subjects of one message share it
)
_ENROLLED = "enrolled"
# For each destination. A limit by age would forget everything when the clock jumps, and tell it all again.
MOST_REMEMBERED = 20_000
_WRITTEN = sql.column("rowid", Integer)


def enrol(connection: Connection, destination: str, now: float) -> float:
    """When this destination was first configured."""
    row = {"destination": destination, "subject": _ENROLLED}
    connection.execute(alerts.insert().prefix_with("OR IGNORE"), row | {"at": now})
    return float(connection.execute(select(alerts.c.at).filter_by(**row)).scalar_one())


def told(connection: Connection, destination: str) -> dict[str, float]:
    """When it was told of each subject, in the order of telling."""
    query = select(alerts).filter_by(destination=destination).where(alerts.c.subject != _ENROLLED)
    return {row.subject: row.at for row in connection.execute(query.order_by(_WRITTEN))}


def record(connection: Connection, destination: str, subjects: Iterable[str], now: float) -> None:
    rows = [{"destination": destination, "subject": subject, "at": now} for subject in subjects]
    connection.execute(alerts.insert().prefix_with("OR REPLACE"), rows)
    told = select(_WRITTEN).where(alerts.c.destination == destination, alerts.c.subject != _ENROLLED)
    oldest = told.order_by(_WRITTEN.desc()).offset(MOST_REMEMBERED).correlate(None)
    connection.execute(alerts.delete().where(_WRITTEN.in_(oldest)))
