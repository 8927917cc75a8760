"""metasmoke's reports and feedback, asked for by link, number, time or type."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, takewhile
from typing import Any

import msgspec

from sdml.report import Feedback, Report
from sdml.sources.metasmoke.api import EVERY_COLUMN, Metasmoke, record

IN_A_REQUEST = 50
# A server that says "has_more" for ever must not hold a worker for ever.
MOST_PAGES = 100


def report_of(row: Any) -> Report | None:
    """The report in a row of `posts`, if the row names a post and has its text."""
    if not isinstance(row, dict):
        return None
    match record(row):
        case _, Report() as report if report.id and report.post.link:
            return report
    return None


def feedback_of(row: Any) -> Feedback | None:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(row, Feedback)
    return None


def reports_on(metasmoke: Metasmoke, links: Collection[str]) -> list[Report]:
    """Every report on the posts at these `Post.link` addresses, each post's newest first."""
    addresses = [link.removeprefix("https:") for link in links]
    return [each for urls in _joined(addresses) for each in _reports(metasmoke, "posts/urls", urls=urls)]


def reports_numbered(metasmoke: Metasmoke, ids: Collection[int]) -> list[Report]:
    return [each for part in _joined(list(map(str, ids))) for each in _reports(metasmoke, f"posts/{part}")]


def reports_between(metasmoke: Metasmoke, start: float, end: float) -> list[Report]:
    start_text, end_text = (datetime.fromtimestamp(at, UTC).isoformat() for at in (start, end))
    return _reports(metasmoke, "posts/between", **{"from": start_text, "to": end_text})


def feedback_on(metasmoke: Metasmoke, report_id: int) -> list[Feedback]:
    """The feedback that stands on a report."""
    return list(filter(None, map(feedback_of, _rows(metasmoke, f"feedbacks/post/{report_id}"))))


def ids_given(metasmoke: Metasmoke, feedback_type: str, page: int) -> tuple[set[int], bool]:
    """A page of the reports that have exactly this feedback, newest first, and whether more follow."""
    reply = metasmoke.get("posts/feedback", {"type": feedback_type, "page": page})
    return {id for row in reply.items if isinstance(id := row.get("id"), int)}, reply.has_more


def feedback_since(metasmoke: Metasmoke, start: float) -> list[Feedback]:
    newest_first = filter(None, map(feedback_of, _rows(metasmoke, "feedbacks")))
    return list(
        takewhile(lambda each: each.created_at and each.created_at.timestamp() >= start, newest_first)
    )


def _reports(metasmoke: Metasmoke, route: str, **query: str) -> list[Report]:
    return list(filter(None, map(report_of, _rows(metasmoke, route, **query))))


def _rows(metasmoke: Metasmoke, route: str, **query: str) -> Iterator[dict[str, Any]]:
    for page in count(1):
        reply = metasmoke.get(route, {**query, "filter": EVERY_COLUMN, "page": page})
        yield from reply.items
        if not (reply.has_more and reply.items) or page == MOST_PAGES:
            return


def _joined(names: list[str]) -> Iterator[str]:
    return (",".join(names[start : start + IN_A_REQUEST]) for start in range(0, len(names), IN_A_REQUEST))
