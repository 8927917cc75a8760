"""metasmoke's reports into the corpus: newest first, a month at a time, and gently, as volunteers run it."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import chain

import msgspec
from msgspec.structs import replace

from sdml.errors import SdmlError
from sdml.pipeline.fetching.metasmoke_plan import SECOND, Gap, Plan
from sdml.pipeline.fetching.retrying import retrying
from sdml.pipeline.merging import Entry, entries, merge
from sdml.pipeline.tally import Tally
from sdml.progress import progress
from sdml.report import Report, consensus
from sdml.settings import Settings
from sdml.sources.metasmoke import rows
from sdml.sources.metasmoke.api import Metasmoke, MetasmokePage, MetasmokeUnavailable
from sdml.sources.records import Record, Skipped
from sdml.store import notes
from sdml.store.corpus.report_coverage import covered_time
from sdml.store.database import Database, Storage

# Enough for a good model on the first night. Each later fetch goes as much further back.
REPORTS_A_FETCH = 30_000
# The rest after a reply is this many times what the reply took, so a busy server is asked less often.
REST_FACTOR = 3
SHORTEST_REST = 1  # after a full page
# Until then volunteers gave "tp-" to spam as well.
VANDALISM_MARKED_SINCE = datetime(2017, 1, 1, tzinfo=UTC).timestamp()


class _SingleSweep(msgspec.Struct):
    """How far the fetch had come, as release 0.1 stored it."""

    start: datetime
    end: datetime
    finished: bool = False


def fetch_metasmoke(settings: Settings, storage: Storage, since: datetime | None = None) -> Tally:
    """Take what is new, then some more of the past. Given `since`, take everything from then, and no more."""
    now = datetime.fromtimestamp(int(time.time()), UTC) + SECOND
    fetch = _MetasmokeFetch(Metasmoke(settings.metasmoke), storage.corpus)
    plan, read = _stored_plan(storage.corpus).brought_up_to(now, since), 0
    with progress("Fetching from metasmoke", None, "reports") as advance:
        while plan.gaps and (plan.gaps[0].end > since + SECOND if since else read < REPORTS_A_FETCH):
            plan, reports = fetch.next_page(plan)
            advance(reports)
            read += reports
    if plan.gaps and not since:
        fetch.tally.notes.append(
            f"Read back to {plan.gaps[0].end:%B %Y}. To spare metasmoke, each fetch goes on a little further."
        )
    return fetch.tally


def _stored_plan(corpus: Database) -> Plan:
    with corpus.read() as connection:
        if plan := notes.read(connection, "metasmoke plan", Plan):
            return plan
        sweep, stored = notes.read(connection, "metasmoke", _SingleSweep), covered_time(connection)
    if sweep and (sweep.finished or not stored):
        return Plan(sweep.end, (Gap(sweep.start, sweep.end),) * (not sweep.finished))
    return Plan.around(stored)


class _MetasmokeFetch:
    def __init__(self, client: Metasmoke, corpus: Database) -> None:
        self.tally = Tally(source="metasmoke")
        self._client, self._corpus = client, corpus
        self._last: tuple[tuple[datetime, datetime], MetasmokePage] | None = (
            None  # the window and page just read
        )
        self._rest = 0.0
        self._marked: set[int] = set()  # the reports with "tp-", as far as their list has been read
        self._next_marked: int | None = 1  # the next page of that list

    def next_page(self, plan: Plan) -> tuple[Plan, int]:
        """Store a page and the plan that follows from it. Returns that plan, and the number of reports."""
        gap = plan.gaps[0]
        previous = self._last[1] if self._last and self._last[0] == gap.window else None
        # On resuming, the last page stored is read again, since deleted reports pull others forward.
        number = gap.pages_stored + 1 if previous else max(gap.pages_stored, 1)
        page = self._ask(self._client.between, *gap.window, number)
        self._rest = max(self._rest, SHORTEST_REST * page.has_more)
        if previous and page.has_more and page.records == previous.records:
            raise SdmlError("metasmoke sends the same page again and again. Is a cache in the way?")
        served_at = datetime.fromtimestamp(int(page.sent_at), UTC)
        plan = plan.after_page(number, has_more=page.has_more, served_at=served_at)
        news = [self._entry(*record) for record in page.records]
        with self._corpus.write() as connection:
            merge(connection, chain.from_iterable(news), self.tally)
            notes.write(connection, "metasmoke plan", plan)
        self._last = gap.window, page
        return plan, len(page.records)

    def _entry(self, where: str, record: Record) -> Iterable[Entry]:
        if not (isinstance(record, Report) and self._is_vandalism(record)):
            return entries([(where, record)], self.tally)
        self.tally.skip(Skipped(where, "vandalism"))
        # It is stored with no label, since an earlier version of it may have had one.
        return [Entry(where, report=replace(record, post=replace(record.post, label=None)))]

    def _is_vandalism(self, report: Report) -> bool:
        """A report's own columns call it a true positive. Few have "tp-", and only those are asked about."""
        # An established author's spam is not learned from in any case.
        teaches_spam = report.post.label == "spam" and not report.post.by_established_author
        if not (teaches_spam and report.reported_at >= VANDALISM_MARKED_SINCE and self._is_marked(report.id)):
            return False
        feedback = self._ask(rows.feedback_on, self._client, report.id)
        return consensus(report, [each.type for each in feedback]) == "vandalism"

    def _is_marked(self, report_id: int) -> bool:
        while self._next_marked and min(self._marked, default=report_id + 1) > report_id:
            ids, has_more = self._ask(rows.ids_given, self._client, "tp-", self._next_marked)
            self._rest = max(self._rest, SHORTEST_REST * has_more)
            self._next_marked = self._next_marked + 1 if has_more and ids - self._marked else None
            self._marked |= ids
        return report_id in self._marked

    def _ask[Reply](self, request: Callable[..., Reply], *arguments: object) -> Reply:
        time.sleep(self._rest)
        started = time.monotonic()
        try:
            reply = retrying(MetasmokeUnavailable)(request, *arguments)
        except MetasmokeUnavailable as error:
            kept = " What was fetched is kept, and the next fetch goes on from there."
            raise SdmlError(f"{error}{kept if self._last else ''}") from None
        self._rest = REST_FACTOR * (time.monotonic() - started)
        return reply
