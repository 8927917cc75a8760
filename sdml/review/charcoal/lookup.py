"""Asking metasmoke which of the newest flags SmokeDetector has reported."""

from sdml.clock import has_passed
from sdml.review.charcoal.teaching import show
from sdml.review.desk import IN_VIEW
from sdml.sources.metasmoke import rows
from sdml.sources.metasmoke.api import Metasmoke
from sdml.store.database import Database
from sdml.store.state.charcoal import heard, reported
from sdml.store.state.posts import search
from sdml.store.state.posts.search import Filter, ScannedPost

SOONEST_RECHECK = 15
WATCHED = (
    (Filter(standings=("spam",), label="none"), 5 * IN_VIEW["spam"]),
    (Filter(standings=("unsure",), label="none"), IN_VIEW["unsure"]),
    (Filter(label="spam"), IN_VIEW["spam"]),
)


def look_up_reports(state: Database, metasmoke: Metasmoke, now: float) -> None:
    with state.read() as connection:
        items = [item for wanted, limit in WATCHED for item in search.find(connection, wanted, limit)]
        checked = reported.checked_at(connection, [item.seq for item in items])
    due = [item.post for item in items if _is_due(item, checked.get(item.seq), now)][: rows.IN_A_REQUEST]
    if due:
        reports = rows.reports_on(metasmoke, [post.link or "" for post in due])
        with state.write() as connection:
            heard.hear_answer(connection, reports, now)
            for post in due:
                show(connection, post, now)


def _is_due(item: ScannedPost, checked_at: float | None, now: float) -> bool:
    """A report comes within minutes or never, so each wait is half the post's age when last asked."""
    if checked_at is None:
        return True
    wait = max(SOONEST_RECHECK, (checked_at - item.at) / 2)
    return not item.reported and has_passed(wait, since=checked_at, now=now)
