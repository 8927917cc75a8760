"""Whether SmokeDetector has reported a post, as metasmoke last said."""

from collections.abc import Mapping

from sqlalchemy import Boolean, Column, Connection, Float, Integer, MetaData, Table, select

reports = Table(
    "reports",
    MetaData(),
    Column("seq", Integer, primary_key=True),  # the scanned post's
    Column("reported", Boolean),
    Column("checked_at", Float),
)


def checked_at(connection: Connection, seqs: list[int]) -> dict[int, float]:
    query = select(reports.c.seq, reports.c.checked_at).where(reports.c.seq.in_(seqs))
    return {row.seq: row.checked_at for row in connection.execute(query)}


def record(connection: Connection, reported: Mapping[int, bool], now: float) -> None:
    rows = [{"seq": seq, "reported": answer, "checked_at": now} for seq, answer in reported.items()]
    connection.execute(reports.insert().prefix_with("OR REPLACE"), rows)
