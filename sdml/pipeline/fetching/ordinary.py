"""Ordinary posts from the Stack Exchange API: the ham that metasmoke's near misses cannot stand in for."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from sdml.clock import has_passed
from sdml.pipeline.fetching.retrying import retrying
from sdml.pipeline.fetching.site_walk import SURVIVAL_SECONDS, TOP_UP_SECONDS, Walk, next_round
from sdml.pipeline.merging import entries, merge
from sdml.pipeline.tally import Tally
from sdml.progress import progress
from sdml.quota import QuotaSpent, Turn
from sdml.settings import Settings
from sdml.sources.records import BadRecordError, Located, survivor
from sdml.sources.stackexchange.api import ApiRefused, ApiUnavailable, KeyRefused, Page, StackExchange
from sdml.sources.stackexchange.items import posts_of
from sdml.store import notes
from sdml.store.database import Storage
from sdml.store.state.daemon.limiter import Limiter
from sdml.store.state.posts.scanned import flagged_ids

# With a key, a page from each site for 2% of the day's quota; without one, a sixth of it.
KEYED_REQUESTS = 200
KEYLESS_REQUESTS = 50
NOTHING_DUE = "Every site has given its share for this month. With --requests N, sdml reads further back."


class _State(msgspec.Struct):
    sites: list[str] = []
    listed_at: float = 0
    walks: dict[str, Walk] = {}


class _BudgetSpent(Exception):
    pass


class _Budget(Limiter):
    """Counts every call, so that retries and the list of sites come out of the budget too."""

    allowed = used = 0

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        if self.used >= self.allowed:
            raise _BudgetSpent
        with super().turn() as turn:
            self.used += 1
            yield turn


def fetch_ordinary(settings: Settings, storage: Storage, requests: int | None = None) -> Tally:
    """Read a page from each site in turn. Given `requests`, it goes on past the usual amount a site."""
    budget = _Budget(storage.state, settings.stackexchange)
    budget.allowed = requests or (KEYED_REQUESTS if settings.stackexchange.key else KEYLESS_REQUESTS)
    fetch = _OrdinaryFetch(settings, storage, budget)
    try:
        with suppress(_BudgetSpent):
            fetch.run(bounded=requests is None)
    except QuotaSpent as error:
        if not fetch.sites_read:
            raise
        fetch.tally.notes.append(f"Stopped early. {error}")
    spent = f"Used {budget.used:,} of {budget.allowed:,} requests. Sites read: {len(fetch.sites_read):,}."
    fetch.tally.notes.append(spent if budget.used else NOTHING_DUE)
    return fetch.tally


class _OrdinaryFetch:
    def __init__(self, settings: Settings, storage: Storage, budget: _Budget) -> None:
        self._wanted, self._storage, self._budget = settings.sites, storage, budget
        self._client = StackExchange(settings.stackexchange, budget)
        self._now = time.time()
        self.tally = Tally(source="ordinary")
        self.sites_read: set[str] = set()
        with storage.corpus.read() as connection:
            self._state = notes.read(connection, "ordinary", _State) or _State()

    def run(self, *, bounded: bool) -> None:
        sites = self._sites()
        with progress("Fetching ordinary posts", self._budget.allowed, "requests") as advance:
            while due := next_round(sites, self._state.walks, self._now, bounded=bounded):
                for site in due:
                    try:
                        self._read_page(site)
                    except KeyRefused:
                        raise
                    except ApiRefused as error:
                        sites.remove(site)
                        if not sites:
                            raise
                        self.tally.notes.append(f"Left out {site}. {error}")
                    advance(1)

    def _sites(self) -> list[str]:
        if not self._wanted.include and has_passed(
            TOP_UP_SECONDS, since=self._state.listed_at, now=self._now
        ):
            self._state.sites = retrying(ApiUnavailable)(self._client.sites)
            self._state.listed_at = self._now if self._state.sites else 0
        return [
            site
            for site in dict.fromkeys(self._wanted.include or self._state.sites)
            if self._wanted.covers(site)
        ]

    def _read_page(self, site: str) -> None:
        walk = self._state.walks.get(site, Walk())
        page = retrying(ApiUnavailable)(self._client.questions, site, **walk.query(self._now))
        records = list(self._records(site, page))
        records += [BadRecordError("not an item as the API gives it").at(site)] * page.unreadable
        dates = [item.creation_date for item in page.items if item.creation_date]
        oldest = min(dates, default=None) if page.has_more else None
        self._state.walks[site] = walk.after(self._now, len(records), oldest)
        with self._storage.corpus.write() as connection:
            merge(connection, entries(records, self.tally), self.tally)
            notes.write(connection, "ordinary", self._state)
        self.sites_read.add(site)

    def _records(self, site: str, page: Page) -> Iterator[Located]:
        with self._storage.state.read() as connection:
            flagged = flagged_ids(connection, site)
        # By a clock that is ahead, today's spam would seem to have survived.
        survived_from = min(self._now, page.sent_at) - SURVIVAL_SECONDS
        for post in (post for item in page.items for post in posts_of(item, site)):
            where = post.link or site
            if not post.created_at or post.created_at.timestamp() > survived_from:
                yield BadRecordError("less than a week old").at(where)
            elif post.id in flagged:
                yield BadRecordError("flagged by sdml, and not reviewed as ham").at(where)
            else:
                yield survivor(post, where)
