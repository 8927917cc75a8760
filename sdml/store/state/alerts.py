"""What each alert destination has been told, so that a restart repeats nothing."""

from collections.abc import Iterable

from sqlalchemy import Column, Connection, Float, MetaData, Table, Text, select

alerts = Table(
    "alerts",
    MetaData(),
    Column("destination", Text, primary_key=True),  # a digest: the URL itself holds a secret
    Column("subject", Text, primary_key=True),
    Column("at", Float),  # the subjects of one message share it
)
_ENROLLED = "enrolled"


def enrol(connection: Connection, destination: str, now: float) -> float:
    """When this destination was first configured."""
    row = {"destination": destination, "subject": _ENROLLED}
    connection.execute(alerts.insert().prefix_with("OR IGNORE"), row | {"at": now})
    return float(connection.execute(select(alerts.c.at).filter_by(**row)).scalar_one())


def told(connection: Connection, destination: str) -> dict[str, float]:
    query = select(alerts).filter_by(destination=destination).where(alerts.c.subject != _ENROLLED)
    return {row.subject: row.at for row in connection.execute(query)}


def record(
    connection: Connection, destination: str, subjects: Iterable[str], now: float, *, keep_from: float
) -> None:
    rows = [{"destination": destination, "subject": subject, "at": now} for subject in subjects]
    connection.execute(alerts.insert().prefix_with("OR REPLACE"), rows)
    connection.execute(alerts.delete().where(alerts.c.at < keep_from, alerts.c.subject != _ENROLLED))
