"""The latest version of every metasmoke report.

Reports that lost are kept too, text and all: when feedback on the winner changes, the next one takes over.
"""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Column, Connection, Integer, LargeBinary, MetaData, Table, Text, select

from sdml.report import Report

reports = Table(
    "reports",
    MetaData(),
    Column("key", Text, primary_key=True),  # the post's
    Column("identity", Integer, primary_key=True),
    Column("report", LargeBinary),
)
_decode = msgspec.json.Decoder(Report).decode


def find(connection: Connection, keys: Collection[str]) -> dict[str, list[Report]]:
    """The reports on each of a few thousand posts."""
    found: dict[str, list[Report]] = {}
    rows = connection.execute(select(reports.c.key, reports.c.report).where(reports.c.key.in_(keys)))
    for key, report in rows:
        found.setdefault(key, []).append(_decode(report))
    return found


def save(connection: Connection, batch: Sequence[Report]) -> None:
    if batch:
        rows = [{"key": r.post.key, "identity": r.identity, "report": msgspec.json.encode(r)} for r in batch]
        connection.execute(reports.insert().prefix_with("OR REPLACE"), rows)
