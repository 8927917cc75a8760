"""Asking metasmoke which of the newest flags SmokeDetector has reported."""

from sdml.review.desk import IN_VIEW
from sdml.sources.metasmoke.api import Metasmoke
from sdml.store.database import Database
from sdml.store.state import reported, search
from sdml.store.state.search import Filter, Item

SOONEST_RECHECK = 15
LINKS_A_STEP = 50
WATCHED = (
    (Filter(standings=("spam",), label="none"), 5 * IN_VIEW["spam"]),
    (Filter(standings=("unsure",), label="none"), IN_VIEW["unsure"]),
    (Filter(label="spam"), IN_VIEW["spam"]),
)


def look_up_reports(state: Database, metasmoke: Metasmoke, now: float) -> None:
    with state.read() as connection:
        items = [item for wanted, limit in WATCHED for item in search.find(connection, wanted, limit)]
        checked = reported.checked_at(connection, [item.seq for item in items])
    due = [item for item in items if _is_due(item, checked.get(item.seq), now)][:LINKS_A_STEP]
    if due:
        links = metasmoke.reported_links([item.post.link or "" for item in due])
        with state.write() as connection:
            reported.record(connection, {item.seq: item.post.link in links for item in due}, now)


def _is_due(item: Item, checked_at: float | None, now: float) -> bool:
    """A report comes within minutes or never, so each wait is half the post's age when last asked."""
    if checked_at is None:
        return True
    return not item.reported and now - checked_at >= max(SOONEST_RECHECK, (checked_at - item.at) / 2)
