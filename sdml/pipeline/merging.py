"""How new records change the corpus: one set of rules for every file and every fetch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from sqlalchemy import Connection

from sdml.pipeline.tally import Tally
from sdml.post import Post
from sdml.report import Report, winning_post
from sdml.sources.records import JudgedRecord, Located, Skipped, Survivor
from sdml.store.corpus import labelled, metasmoke_reports


class Entry(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A record that may change the corpus: a report, or a post with a label that is given or presumed."""

    where: str
    report: Report | None = None
    post: Post | None = None
    presumed: bool = False

    @property
    def key(self) -> str:
        post = self.report.post if self.report else self.post
        assert post
        return post.key


def entries(records: Iterable[Located], tally: Tally) -> Iterator[Entry]:
    """Count the records that are left out, and pass on those that matter."""
    for where, record in records:
        if isinstance(record, Skipped):
            tally.skip(msgspec.structs.replace(record, where=where))
        elif isinstance(record, Survivor):
            yield Entry(where, post=msgspec.structs.replace(record.post, label="ham"), presumed=True)
        elif isinstance(record, JudgedRecord):
            yield Entry(where, post=record.post)
        elif isinstance(record, Report):
            if not record.post.label:
                tally.skip(Skipped(where, "conflicting feedback" if record.conflict else "unlabelled report"))
            # Even then it matters, since an earlier version of it may have had a label.
            yield Entry(where, report=record)
        elif record.label:
            yield Entry(where, post=record)
        else:
            tally.skip(Skipped(where, "no label (add --label spam or --label ham)"))


class _News:
    """All that a batch says of one post."""

    def __init__(self) -> None:
        self.reports: dict[int, Report] = {}
        self.given: Post | None = None
        self.presumed: Entry | None = None
        self.labelled = 0

    def take(self, entry: Entry) -> None:
        if entry.report:
            _keep_latest(self.reports, entry.report)
        elif entry.presumed:
            self.presumed = entry
        else:
            self.given = entry.post
        self.labelled += bool(entry.post or (entry.report and entry.report.post.label))


def merge(connection: Connection, batch: Iterable[Entry], tally: Tally) -> None:
    """Apply entries about a few thousand posts. Applying them again changes nothing."""
    news: defaultdict[str, _News] = defaultdict(_News)
    for entry in batch:
        news[entry.key].take(entry)
    stored_posts = labelled.find(connection, news.keys())
    stored_reports = metasmoke_reports.find(connection, news.keys())
    changed_reports: list[Report] = []
    changed: dict[str, Post | None] = {}
    for key, new in news.items():
        stored, before = stored_posts.get(key), stored_reports.get(key, [])
        after = {report.identity: report for report in before}
        for report in new.reports.values():
            _keep_latest(after, report)
        changed_reports += [report for report in after.values() if report not in before]
        post = new.given or _as_reported(stored, winning_post(before), winning_post(after.values()))
        if new.presumed and new.presumed.post and not new.given:
            if (post and post.label == "spam") or any(report.conflict for report in after.values()):
                tally.skip(Skipped(new.presumed.where, "labelled as spam before, so not taken as ordinary"))
                new.labelled -= 1
            elif not post or not (after or post.text_hash == new.presumed.post.text_hash):
                post = new.presumed.post
        if post != stored:
            changed[key] = post
        _count(tally, stored, post, new.labelled)
    metasmoke_reports.save(connection, changed_reports)
    labelled.remove(connection, [key for key, post in changed.items() if not post])
    labelled.add(connection, [post for post in changed.values() if post])


def _keep_latest(versions: dict[int, Report], report: Report) -> None:
    """An old dump must not undo what a later fetch found."""
    held = versions.get(report.identity)
    if not (held and held.updated_at and report.updated_at and report.updated_at < held.updated_at):
        versions[report.identity] = report


def _as_reported(stored: Post | None, won: Post | None, wins: Post | None) -> Post | None:
    """Reports change a stored post only when they say something new, so an imported correction stands."""
    if stored and wins == won:
        return stored
    return wins or (None if stored == won else stored)


def _count(tally: Tally, stored: Post | None, post: Post | None, labelled: int) -> None:
    if not post:
        tally.removed += bool(stored)
    elif not stored:
        tally.added += 1
    elif post != stored:
        tally.updated += 1
        tally.relabelled += post.label != stored.label
    tally.duplicate += max(labelled - bool(post and post != stored), 0)
