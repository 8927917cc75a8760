"""Counting each entry's hits on labelled posts, as labels and entries come."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sqlalchemy import Connection

from sdml.lists.matching.matcher import Lists
from sdml.lists.matching.time_limits import TimeLimits
from sdml.store.database import Database
from sdml.store.state.lists import list_entries, list_hits
from sdml.store.state.lists.list_hits import Counted, LabelledHit
from sdml.store.state.review import labels
from sdml.store.state.review.labels import Labelling
from sdml.text.reading import read

# A new entry is tried on the posts of this many of the latest labels, which takes a few seconds at most.
LABELS_LOOKED_BACK = 2_000


def uncounted(connection: Connection) -> int:
    """How many labels `count_hits` would have to read."""
    done, revision = list_hits.counted(connection), labels.last_revision(connection)
    if list_entries.last_id(connection) > done.entry:
        return min(revision, LABELS_LOOKED_BACK) or 1
    return revision - done.revision


def count_hits(state: Database, lists: Lists) -> None:
    """Bring the counts up to date. `lists` may be a moment old: what it lacks is left for the next call."""
    entries = [entry for index in lists.indexes for entry in index.entries]
    with state.read() as connection:
        done, revision = list_hits.counted(connection), labels.last_revision(connection)
        upto = Counted(revision, max(done.entry, *(entry.id for entry in entries), 0))
        if upto == done:
            return
        earliest = max(revision - LABELS_LOOKED_BACK, 0)
        changes = labels.changes(connection, done.revision if done.entry else earliest, revision)
        new = [entry for entry in entries if entry.id > done.entry] if done.entry else []
        earlier = labels.changes(connection, earliest, revision) if new else []
    found = list(_hits(replace(lists, limits=TimeLimits()), (change.after for change in changes)))
    if earlier:
        found += _hits(Lists.of(new), (change.after for change in earlier))
    with state.write(wait_for_disk=False) as connection:
        # Another process may have done the same meanwhile.
        if list_hits.counted(connection) == done:
            list_hits.record(connection, [change.key for change in changes], found, upto)


def _hits(lists: Lists, labellings: Iterable[Labelling | None]) -> Iterator[LabelledHit]:
    for each in labellings:
        if each and each.label in ("spam", "ham"):
            yield from (
                LabelledHit(hit.id, each.post.key, each.label) for hit in lists.matching(read(each.post))
            )
