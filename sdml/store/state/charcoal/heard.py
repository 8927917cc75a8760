"""The recent reports and feedback that sdml has heard of. A report is due until its feedback has taught."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Executable,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    select,
    text,
)

from sdml.post import Post
from sdml.report import Consensus, Feedback, Report

reports = Table(
    "charcoal_reports",
    MetaData(),
    Column("id", Integer, primary_key=True),  # metasmoke's
    Column("site", Text),
    Column("post_id", Integer),
    Column("reported_at", Float),
    Column("heard_at", Float),  # when it or its feedback last changed
    Column("due", Boolean),
    Column("consensus", Text),
    Column("report", LargeBinary),
)
feedback = Table(
    "charcoal_feedback",
    MetaData(),
    Column("report_id", Integer, primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("user_id", Integer),
    Column("type", Text),
)


class HeardReport(NamedTuple):
    report: Report
    consensus: Consensus | None
    heard_at: float


def hear_report(connection: Connection, report: Report, now: float) -> None:
    """Store a version of a report, unless it is the stored one or older. Events repeat and come late."""
    known = _get(connection, report.id)
    if known and (known.report == report or (report.updated_at or 0) < (known.report.updated_at or 0)):
        return
    row = {"id": report.id, "site": report.post.site, "post_id": report.post.id, "heard_at": now, "due": True}
    row |= {"reported_at": report.reported_at, "consensus": known and known.consensus}
    connection.execute(
        reports.insert().prefix_with("OR REPLACE"), row | {"report": msgspec.json.encode(report)}
    )


def hear_answer(connection: Connection, answer: Iterable[Report], asked_at: float) -> None:
    """Store the API's reports, but for those of which the websocket has told since it was asked."""
    for report in answer:
        known = _get(connection, report.id)
        if not known or (known.report != report and not 0 <= known.heard_at - asked_at < _LONGEST_REQUEST):
            # Its feedback has changed unheard.
            connection.execute(feedback.delete().filter_by(report_id=report.id))
            hear_report(connection, report, asked_at)


def hear_feedback(connection: Connection, given: Feedback, now: float) -> None:
    """A volunteer's feedback replaces their earlier one."""
    replaced = feedback.c.id == given.id
    if given.user_id and not given.is_invalidated:
        replaced |= (feedback.c.user_id == given.user_id) & (feedback.c.id < given.id)
    connection.execute(feedback.delete().where(feedback.c.report_id == given.report_id, replaced))
    if not given.is_invalidated:
        connection.execute(feedback.insert(), {name: getattr(given, name) for name in feedback.c.keys()})  # noqa: SIM118
    connection.execute(reports.update().filter_by(id=given.report_id).values(due=True, heard_at=now))


def feedback_types(connection: Connection, report_id: int) -> list[str]:
    return list(connection.scalars(select(feedback.c.type).filter_by(report_id=report_id)))


def due(connection: Connection) -> list[HeardReport]:
    """The most recently heard first, so that the backlog of a gap does not delay what is new."""
    return _heard(connection, _ALL.where(text("due")).order_by(reports.c.heard_at.desc()))


def settle(connection: Connection, heard: HeardReport, consensus: Consensus | None) -> bool:
    """Record what the feedback comes to, unless more has been heard since."""
    unchanged = reports.update().filter_by(id=heard.report.id, heard_at=heard.heard_at)
    return bool(connection.execute(unchanged.values(consensus=consensus, due=False)).rowcount)


def on_post(connection: Connection, post: Post) -> list[HeardReport]:
    """Newest first."""
    return _heard(connection, _ALL.filter_by(site=post.site, post_id=post.id).order_by(reports.c.id.desc()))


def newest(connection: Connection, limit: int) -> list[HeardReport]:
    return _heard(connection, _ALL.order_by(reports.c.id.desc()).limit(limit))


def expire(connection: Connection, before: float) -> None:
    connection.execute(reports.delete().where(reports.c.heard_at < before))
    connection.execute(feedback.delete().where(feedback.c.report_id.not_in(select(reports.c.id))))


_ALL = select(reports.c.report, reports.c.consensus, reports.c.heard_at)
# Beyond this, a time of hearing that lies ahead comes from a clock that was set back.
_LONGEST_REQUEST = 600


def _get(connection: Connection, id: int) -> HeardReport | None:
    return next(iter(_heard(connection, _ALL.filter_by(id=id))), None)


def _heard(connection: Connection, query: Executable) -> list[HeardReport]:
    return [
        HeardReport(msgspec.json.decode(report, type=Report), consensus, heard_at)
        for report, consensus, heard_at in connection.execute(query)
    ]
