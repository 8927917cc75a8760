"""Checks of everything that the daemon depends on. Each says what it found, or what to fix."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from sdml.clock import MINUTE, duration
from sdml.errors import SdmlError
from sdml.live.flagging import try_model
from sdml.live.monitor.charcoal_checks import charcoal_checks
from sdml.live.schedule.followups import POLLED_SITE
from sdml.live.upkeep import warnings
from sdml.pipeline.upgrade import will_rebuild
from sdml.quota import KEYLESS_QUOTA, QuotaSpent
from sdml.settings import Settings
from sdml.sources.metasmoke.api import NO_KEY, Metasmoke
from sdml.sources.stackexchange.api import ApiUnavailable, StackExchange
from sdml.sources.stackexchange.feed import Feed, FeedError
from sdml.store.backup import check_integrity
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.daemon.limiter import Limiter

LOW_DISK_BYTES = 500 * 10**6
PATIENCE = 20  # seconds, which a usual backoff fits in
WRONG_CLOCK_FROM = 10 * MINUTE


class Advice(SdmlError):
    """sdml works as it is, and would work better."""


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    detail: str


class Doctor:
    def __init__(self, config: Path | None, settings: Settings, storage: Storage, feed_wait: float) -> None:
        self._config = config
        self._settings = settings
        self._storage = storage
        self._feed_wait = feed_wait
        self._active_site = POLLED_SITE

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "config": self._check_config,
            "database": self._check_database,
            "model": self._check_model,
            "feed": self._check_feed,
            "api": self._check_api,
            "metasmoke": self._check_metasmoke,
            **charcoal_checks(self._settings, self._storage.state),
        }
        for name, check in checks.items():
            try:
                yield Finding(name, "ok", check())
            except (SdmlError, OSError) as error:
                yield Finding(name, "warning" if isinstance(error, Advice) else "failed", str(error))

    def _check_config(self) -> str:
        if not self._config:
            return "There is no settings file, so the defaults apply."
        text = self._config.read_text(encoding="utf-8")
        if self._config.stat().st_mode & 0o004 and any(secret in text for secret in self._settings.secrets):
            raise Advice(f"Any user here can read the keys in {self._config}. Run 'chmod o-r' on it.")
        return f"{self._config} is valid."

    def _check_database(self) -> str:
        for database in self._storage:
            check_integrity(database)
        with self._storage.state.write():
            folder = self._storage.state.path.parent
        if (free := shutil.disk_usage(folder).free) < LOW_DISK_BYTES:
            raise Advice(
                f"Only {free / 1e6:.0f} MB are free in {folder}. Make room, or lower daemon.keep_days."
            )
        if loss := warnings(self._storage, time.time())["lost"]:
            raise Advice(loss)
        if shared := [str(each.path) for each in self._storage if each.path.stat().st_mode & 0o004]:
            raise Advice(f"Any user here can read the databases. Run 'chmod o-r {' '.join(shared)}'.")
        return f"The three files in {folder} are sound, with {free / 1e9:,.1f} GB free."

    def _check_model(self) -> str:
        if will_rebuild(self._storage, self._settings.model):
            raise Advice(
                "It was made by another release or with other settings, and will be rebuilt from your corpus "
                "at the next start. 'sdml prepare' does that now."
            )
        try_model(CurrentModel(self._storage, self._settings.model))
        if warning := warnings(self._storage, time.time())["model"]:
            raise Advice(warning)
        return "It loads and scores."

    def _check_feed(self) -> str:
        def bad_frame() -> None:
            raise SdmlError("The feed's frames are not what sdml expects. Look for a newer sdml.")

        url = self._settings.stackexchange.websocket_url
        try:
            with closing(Feed(url, bad_frame=bad_frame)) as feed:
                event = feed.next_event(self._feed_wait)
        except FeedError as error:
            raise SdmlError(f"{error} Check the network and stackexchange.websocket_url.") from None
        self._active_site = event.site
        if event.title is None or event.summary is None:
            raise SdmlError("The feed's events lack a title or a summary. Look for a newer sdml.")
        return f"An event came from {event.site}, with its preview."

    def _check_api(self) -> str:
        settings, site = (
            self._settings.stackexchange,
            next(iter(self._settings.sites.include), self._active_site),
        )
        limiter = Limiter(self._storage.state, settings, patience=PATIENCE)
        try:
            page = StackExchange(settings, limiter).questions(site, sort="activity", order="desc")
        except ApiUnavailable as error:
            raise SdmlError(f"{error} Check the network and stackexchange.api_url.") from None
        except QuotaSpent as error:
            raise Advice(f"It was not asked. {error}") from None
        lacks = {
            "the usual fields": page.unreadable,
            "bodies": any(post.body is None for item in page.items for post in item.thread),
            "answers": any(item.answer_count and not item.answers for item in page.items),
        }
        if lacking := [what for what, is_lacking in lacks.items() if is_lacking]:
            raise SdmlError(f"The API's posts lack {' and '.join(lacking)}. Look for a newer sdml.")
        quota = limiter.quota()
        found = f"{site} answered, with {quota.remaining:,} of {quota.maximum:,} requests left."
        if (error_seconds := abs(time.time() - page.sent_at)) > WRONG_CLOCK_FROM:
            raise Advice(f"{found} This machine's clock is {duration(error_seconds)} off the API's. Set it.")
        if quota.maximum <= KEYLESS_QUOTA:
            raise Advice(f"{found} For 10,000, put a key from https://stackapps.com in stackexchange.key.")
        if settings.api_url.rstrip("/").endswith("/2.3"):
            raise Advice(f"{found} To scan the Staging Ground, end stackexchange.api_url in /2.4.")
        return f"The key works. {found}"

    def _check_metasmoke(self) -> str:
        if not self._settings.metasmoke.key:
            raise Advice(f"sdml works without it, but learns no new reports. {NO_KEY}")
        now = datetime.now(UTC)
        page = Metasmoke(self._settings.metasmoke).between(now - timedelta(days=7), now)
        return f"The key works, and {len(page.records)} recent reports have the columns that sdml needs."
