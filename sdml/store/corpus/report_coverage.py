"""How much of metasmoke's history the stored reports already hold."""

from datetime import UTC, datetime

import msgspec
from sqlalchemy import Connection, func, select

from sdml.report import Report
from sdml.store.corpus.metasmoke_reports import reports

# metasmoke numbers its reports in order. A dump lacks a few of the numbers, and a search result most of them.
COMPLETE_FROM = 0.8


def covered_time(connection: Connection) -> tuple[datetime, datetime] | None:
    """The times of the first and last stored reports, if nearly all of those between them are stored too."""
    number = reports.c.identity
    count, first, last = connection.execute(
        select(func.count(), func.min(number), func.max(number)).where(number > 0)
    ).one()
    if not count or count < COMPLETE_FROM * (last - first + 1):
        return None
    ends = connection.scalars(select(reports.c.report).where(number.in_((first, last))))
    times = [msgspec.json.decode(report, type=Report).reported_at for report in ends]
    return (
        (datetime.fromtimestamp(min(times), UTC), datetime.fromtimestamp(max(times), UTC))
        if any(times)
        else None
    )
