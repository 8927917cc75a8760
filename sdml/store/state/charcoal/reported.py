"""Whether SmokeDetector has reported a scanned post, as metasmoke last said."""

from collections.abc import Mapping

from sqlalchemy import Boolean, Column, Connection, Float, Integer, MetaData, Table, Text, select

from sdml.report import Consensus
from sdml.store.state.posts.scanned import posts

reports = Table(
    "reports",
    MetaData(),
    Column("seq", Integer, primary_key=True),  # the scanned post's
    Column("reported", Boolean),
    Column("consensus", Text),
    Column("checked_at", Float),
)


def checked_at(connection: Connection, seqs: list[int]) -> dict[int, float]:
    query = select(reports.c.seq, reports.c.checked_at).where(reports.c.seq.in_(seqs))
    return {row.seq: row.checked_at for row in connection.execute(query)}


def consensus_on(connection: Connection, seq: int) -> Consensus | None:
    found: Consensus | None = connection.scalar(select(reports.c.consensus).filter_by(seq=seq))
    return found


def record(
    connection: Connection, reported: Mapping[int, bool], now: float, consensus: Consensus | None = None
) -> None:
    shared = {"consensus": consensus, "checked_at": now}
    rows = [{"seq": seq, "reported": answer, **shared} for seq, answer in reported.items()]
    connection.execute(reports.insert().prefix_with("OR REPLACE"), rows)


def reopen(connection: Connection, seq: int) -> None:
    """Charcoal's feedback is on another text of this post, and so does not settle it."""
    connection.execute(posts.update().filter_by(seq=seq).values(feedback=None))
