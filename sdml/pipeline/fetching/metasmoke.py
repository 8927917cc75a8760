"""metasmoke's reports into the corpus: newest first, a month at a time, and gently, as volunteers run it."""

import time
from datetime import UTC, datetime

import msgspec

from sdml.errors import SdmlError
from sdml.pipeline.fetching.metasmoke_plan import SECOND, Gap, Plan
from sdml.pipeline.fetching.retrying import retrying
from sdml.pipeline.merging import entries, merge
from sdml.pipeline.tally import Tally
from sdml.progress import progress
from sdml.settings import Settings
from sdml.sources.metasmoke.api import Metasmoke, MetasmokePage, MetasmokeUnavailable
from sdml.store import notes
from sdml.store.corpus.report_coverage import covered_time
from sdml.store.database import Database, Storage

# Enough for a good model on the first night. Each later fetch goes as much further back.
REPORTS_A_FETCH = 30_000
# The rest after a reply is this many times what the reply took, so a busy server is asked less often.
REST_FACTOR = 3
SHORTEST_REST = 1  # after a full page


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

    def next_page(self, plan: Plan) -> tuple[Plan, int]:
        """Store a page and the plan that follows from it. Returns that plan, and the number of reports."""
        gap = plan.gaps[0]
        previous = self._last[1] if self._last and self._last[0] == gap.window else None
        # On resuming, the last page stored is read again, since deleted reports pull others forward.
        number = gap.pages_stored + 1 if previous else max(gap.pages_stored, 1)
        page = self._page(gap, number)
        if previous and page.has_more and page.records == previous.records:
            raise SdmlError("metasmoke sends the same page again and again. Is a cache in the way?")
        served_at = datetime.fromtimestamp(int(page.sent_at), UTC)
        plan = plan.after_page(number, has_more=page.has_more, served_at=served_at)
        with self._corpus.write() as connection:
            merge(connection, entries(page.records, self.tally), self.tally)
            notes.write(connection, "metasmoke plan", plan)
        self._last = gap.window, page
        return plan, len(page.records)

    def _page(self, gap: Gap, number: int) -> MetasmokePage:
        time.sleep(self._rest)
        started = time.monotonic()
        try:
            page = retrying(MetasmokeUnavailable)(self._client.between, *gap.window, number)
        except MetasmokeUnavailable as error:
            kept = " What was fetched is kept, and the next fetch goes on from there."
            raise SdmlError(f"{error}{kept if self._last else ''}") from None
        self._rest = max(REST_FACTOR * (time.monotonic() - started), SHORTEST_REST * page.has_more)
        return page
