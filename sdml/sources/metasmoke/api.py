"""metasmoke's API, version 2: the posts that SmokeDetector reported, and the feedback on them."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

import msgspec
import requests

from sdml.errors import SdmlError
from sdml.settings.data import MetasmokeSettings
from sdml.sources.files.fields import Reading
from sdml.sources.files.json_values import LENIENT
from sdml.sources.files.records import Located
from sdml.sources.stackexchange.api import USER_AGENT

NO_KEY = (
    "Fetching from metasmoke needs an API key. Ask a Charcoal admin for one (see https://charcoal-se.org), "
    "then set it as 'key' under [metasmoke] in config.toml, or in SDML_METASMOKE_KEY."
)
PAGE_SIZE = 100
LINKS_A_REQUEST = 50
TIMEOUT_SECONDS = 60
MAX_REPLY_BYTES = 32 << 20
# This filter selects nothing, and so gives every column. Any other goes stale when metasmoke adds a column.
EVERY_COLUMN = "F"
NEEDED_COLUMNS = {"id", "title", "body", "link", "is_tp", "is_fp"}


class MetasmokeUnavailable(SdmlError):
    """A fault that should pass: no connection, an error page, a cut reply."""


class Page(NamedTuple):
    records: list[Located]
    has_more: bool


class _Reply(msgspec.Struct):
    items: list[dict[str, Any]]
    has_more: bool = False


class Metasmoke:
    """Raises `SdmlError`, never with the key in it, and leaves retries to its caller."""

    def __init__(self, settings: MetasmokeSettings, timeout: float = TIMEOUT_SECONDS) -> None:
        if not settings.key:
            raise SdmlError(NO_KEY)
        self._settings = settings
        self._timeout = timeout
        self._session = requests.Session()
        self._session.headers["User-Agent"] = USER_AGENT

    def between(self, start: datetime, end: datetime, page: int = 1) -> Page:
        """A page of the reports made between two times, newest first."""
        span = {"from": start.isoformat(), "to": end.isoformat()}
        reply = self._get("posts/between", {**span, "filter": EVERY_COLUMN, "page": page})
        if missing := sorted({name for row in reply.items for name in NEEDED_COLUMNS - row.keys()}):
            raise SdmlError(
                f"metasmoke sent reports without {', '.join(missing)}, so they were not stored. "
                "Its API may have changed: look for a newer sdml."
            )
        reading = Reading(dates="drop")
        records = [reading.record(row, f"report {ascii(row['id'])[:20]}") for row in reply.items]
        return Page(records, reply.has_more and bool(records))

    def reported_links(self, links: Iterable[str]) -> set[str]:
        """Those of these `Post.link` addresses that SmokeDetector has reported."""
        by_address = {link.removeprefix("https:"): link for link in links if link}
        addresses = list(by_address)
        found: set[str] = set()
        for start in range(0, len(addresses), LINKS_A_REQUEST):
            urls = ",".join(addresses[start : start + LINKS_A_REQUEST])
            for page in count(1):
                reply = self._get("posts/urls", {"urls": urls, "page": page})
                found.update(str(row.get("link")) for row in reply.items)
                if not (reply.has_more and reply.items):
                    break
        return {link for address, link in by_address.items() if address in found}

    def _get(self, route: str, query: dict[str, str | int]) -> _Reply:
        status, content = self._download(route, {**query, "per_page": PAGE_SIZE, "key": self._settings.key})
        try:
            reply = LENIENT.decode(content.decode(errors="replace"))
        except (ValueError, RecursionError):
            reply = None
        with suppress(msgspec.ValidationError):
            if status == 200:
                return msgspec.convert(reply, _Reply)
        # A proxy's refusal is a web page, and says nothing of the key.
        if status in (401, 403) and isinstance(reply, dict):
            raise SdmlError(
                "metasmoke refused the key. Check metasmoke.key, or ask a Charcoal admin for one."
            )
        if status in (200, 429) or status >= 500:
            raise MetasmokeUnavailable(f"metasmoke sent an unreadable reply (HTTP {status}).")
        raise SdmlError(f"metasmoke refused the request (HTTP {status}). Check metasmoke.url.")

    def _download(self, route: str, query: dict[str, str | int]) -> tuple[int, bytearray]:
        url = f"{self._settings.url.rstrip('/')}/api/v2.0/{route}"
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        try:
            with self._session.get(
                url, params=query, timeout=self._timeout, stream=True, allow_redirects=False
            ) as response:
                for chunk in response.iter_content(1 << 16):
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise MetasmokeUnavailable("metasmoke's reply was too long or too slow.")
        except requests.RequestException:
            # The error's own text has the URL, and so the key.
            raise MetasmokeUnavailable(
                f"metasmoke at {self._settings.url} cannot be reached, or broke off its reply."
            ) from None
        return response.status_code, content
