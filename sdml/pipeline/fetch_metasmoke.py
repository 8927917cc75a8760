"""metasmoke's reports into the corpus, a page at a time."""

from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace

from sdml.errors import SdmlError
from sdml.pipeline.merging import entries, merge
from sdml.pipeline.retrying import retrying
from sdml.pipeline.tally import Tally
from sdml.progress import progress
from sdml.report import Report
from sdml.settings import Settings
from sdml.sources.metasmoke.api import Metasmoke, MetasmokeUnavailable, Page
from sdml.store import notes
from sdml.store.database import Database, Storage

BEGINNING = datetime(2008, 1, 1, tzinfo=UTC)
LATE_LABELS = timedelta(days=7)


class Sweep(msgspec.Struct, frozen=True):
    """One pass over a span of time. Its end is fixed, so that new reports cannot shift its pages."""

    start: datetime
    end: datetime
    pages_stored: int = 0
    finished: bool = False


def fetch_metasmoke(settings: Settings, storage: Storage, since: datetime | None = None) -> Tally:
    """Finish any sweep that was cut short, then take what is new since a week before its end."""
    fetch = _Fetch(Metasmoke(settings.metasmoke), storage.corpus)
    with storage.corpus.read() as connection:
        last = None if since else notes.read(connection, "metasmoke", Sweep)
    if last and not last.finished:
        fetch.sweep(last)
    now = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
    fetch.sweep(Sweep(min(last.end, now) - LATE_LABELS if last else since or BEGINNING, now))
    return fetch.tally


class _Fetch:
    def __init__(self, client: Metasmoke, database: Database) -> None:
        self._client, self._database = client, database
        self.tally = Tally(source="metasmoke")

    def sweep(self, sweep: Sweep) -> None:
        # The last page stored is read again, since reports deleted meanwhile pull later ones forward.
        number = max(sweep.pages_stored, 1)
        page = self._page(sweep, number)
        # Ids count up from 1, so the highest tells about how many reports lie between it and the beginning.
        ids = [record.id for _, record in page.records if isinstance(record, Report)]
        total = max(ids, default=None) if sweep.start == BEGINNING else None
        with progress("Fetching from metasmoke", total, "reports") as advance:
            while True:
                sweep = replace(sweep, pages_stored=number, finished=not page.has_more)
                with self._database.write() as connection:
                    merge(connection, entries(page.records, self.tally), self.tally)
                    notes.write(connection, "metasmoke", sweep)
                advance(len(page.records))
                if sweep.finished:
                    return
                number, previous = number + 1, page
                page = self._page(sweep, number)
                if page.has_more and page.records == previous.records:
                    raise SdmlError("metasmoke sends the same page again and again. Is a cache in the way?")

    def _page(self, sweep: Sweep, number: int) -> Page:
        try:
            return retrying(MetasmokeUnavailable)(self._client.between, sweep.start, sweep.end, number)
        except MetasmokeUnavailable as error:
            kept = " What was fetched is kept, and the next fetch goes on from there."
            raise SdmlError(f"{error}{kept if sweep.pages_stored else ''}") from None
