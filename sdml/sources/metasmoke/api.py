"""metasmoke's API, version 2: the posts that SmokeDetector reported, and the feedback on them."""

import time
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from sdml.clock import DAY, duration
from sdml.errors import SdmlError
from sdml.settings.data import MetasmokeSettings
from sdml.sources.records import Located
from sdml.sources.records.fields import RecordReader
from sdml.sources.records.json_values import LENIENT
from sdml.sources.transport import Download, Http, TransportError

NO_KEY = (
    "Fetching from metasmoke needs an API key. Ask a Charcoal admin for one (see https://charcoal-se.org), "
    "then set it as 'key' under [metasmoke] in config.toml, or in SDML_METASMOKE_KEY."
)
PAGE_SIZE = 100
TIMEOUT_SECONDS = 60
USUAL_BAN = 60  # for an HTTP 429 that names no time. A longer one is not waited for.
# This filter selects nothing, and so gives every column. Any other goes stale when metasmoke adds a column.
EVERY_COLUMN = "F"
NEEDED_COLUMNS = {"id", "title", "body", "link", "is_tp", "is_fp"}


class MetasmokeUnavailable(SdmlError):
    """A fault that should pass: no connection, an error page, a cut reply."""


class MetasmokePage(NamedTuple):
    records: list[Located]
    has_more: bool
    sent_at: float  # by metasmoke's clock


class MetasmokeReply(msgspec.Struct):
    items: list[dict[str, Any]]
    has_more: bool = False
    sent_at: float = 0


def record(row: dict[str, Any]) -> Located:
    """A row of metasmoke's `posts` as a `Report`, or else why it is skipped."""
    return RecordReader(dates="drop").record(row, f"report {ascii(row.get('id'))[:20]}")


class Metasmoke:
    """Raises `SdmlError`, never with the key in it, and leaves retries to its caller."""

    def __init__(self, settings: MetasmokeSettings, timeout: float = TIMEOUT_SECONDS) -> None:
        if not settings.key:
            raise SdmlError(NO_KEY)
        self._settings = settings
        self._http = Http("metasmoke", timeout=timeout)
        self._barred_until = 0.0

    def between(self, start: datetime, end: datetime, page: int = 1) -> MetasmokePage:
        """A page of the reports made between two times, newest first."""
        span = {"from": start.isoformat(), "to": end.isoformat()}
        reply = self.get("posts/between", {**span, "filter": EVERY_COLUMN, "page": page})
        if missing := sorted({name for row in reply.items for name in NEEDED_COLUMNS - row.keys()}):
            raise SdmlError(
                f"metasmoke sent reports without {', '.join(missing)}, so they were not stored. "
                "Its API may have changed: look for a newer sdml."
            )
        return MetasmokePage([*map(record, reply.items)], reply.has_more and bool(reply.items), reply.sent_at)

    def get(self, route: str, query: dict[str, str | int]) -> MetasmokeReply:
        download = self._download(route, {**query, "per_page": PAGE_SIZE, "key": self._settings.key})
        status = download.status
        try:
            reply = LENIENT.decode(download.text)
        except ValueError, RecursionError:
            reply = None
        with suppress(msgspec.ValidationError):
            if status == 200:
                return msgspec.structs.replace(
                    msgspec.convert(reply, MetasmokeReply), sent_at=download.sent_at
                )
        # A proxy's refusal is a web page, and says nothing of the key.
        if status in (401, 403) and isinstance(reply, dict):
            raise SdmlError(
                "metasmoke refused the key. Check metasmoke.key, or ask a Charcoal admin for one."
            )
        if status in (200, 429) or status >= 500:
            raise MetasmokeUnavailable(f"metasmoke sent an unreadable reply (HTTP {status}).")
        raise SdmlError(f"metasmoke refused the request (HTTP {status}). Check metasmoke.url.")

    def _download(self, route: str, query: dict[str, str | int]) -> Download:
        url = f"{self._settings.url.rstrip('/')}/api/v2.0/{route}"
        if (left := self._barred_until - time.monotonic()) > USUAL_BAN:
            raise MetasmokeUnavailable(f"metasmoke asked for a pause, which lasts another {duration(left)}.")
        time.sleep(max(left, 0))
        try:
            download = self._http.download(url, params=query)
        except TransportError as error:
            raise MetasmokeUnavailable(str(error)) from None
        if pause := download.retry_after or USUAL_BAN * (download.status == 429):
            self._barred_until = time.monotonic() + min(pause, DAY)
        return download
