"""The Stack Exchange API. Every call takes its turn at the limiter."""

import json
import re
import time
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple, Protocol

import msgspec
import requests
import urllib3

from sdml import __version__
from sdml.errors import SdmlError
from sdml.post import Post
from sdml.quota import QuotaSpent, Turn
from sdml.settings.live import StackExchangeSettings
from sdml.sources.stackexchange.items import Item, posts_of, read_item
from sdml.sources.stackexchange.links import PostLink

USER_AGENT = f"sdml/{__version__} (spam detector)"
PAGE_SIZE = 100
TIMEOUT_SECONDS = 20
MAX_REPLY_BYTES = 32 * 2**20
FILTER_FIELDS = "question.answers;answer.link;answer.title"


class ApiError(SdmlError):
    """A call that brought no items."""


class ApiUnavailable(ApiError):
    """A fault that should pass: no connection, an error page, a cut reply, a short throttle."""


class ApiRefused(ApiError):
    """The API will not serve this request, now or later."""


class KeyRefused(ApiRefused):
    """The API will not serve any request with this key."""


class Limiter(Protocol):
    """What the client needs of `sdml.store.state.limiter.Limiter`."""

    def turn(self) -> AbstractContextManager[Turn]: ...
    def saved_filter(self) -> str | None: ...
    def save_filter(self, name: str) -> None: ...


class Page(NamedTuple):
    items: list[Item]
    has_more: bool
    unreadable: int  # items of an unexpected shape, which were left out


class _Reply(msgspec.Struct):
    items: list[dict[str, Any]] | None = None
    has_more: bool = False
    quota_remaining: int | None = None
    quota_max: int | None = None
    backoff: int | None = None
    error_id: int | None = None
    error_name: str = ""
    error_message: str = ""


class StackExchange:
    """Raises `ApiError` or `QuotaSpent`. It waits out a backoff, and leaves retries to its caller."""

    def __init__(
        self, settings: StackExchangeSettings, limiter: Limiter, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._settings = settings
        self._limiter = limiter
        self._timeout = timeout
        self._session = requests.Session()
        self._session.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"})

    def threads(self, site: str, question_ids: Iterable[int]) -> Page:
        """Up to 100 questions with their answers. Deleted ones are left out."""
        return self._page(f"questions/{';'.join(map(str, question_ids))}", site)

    def questions(self, site: str, **query: str | int) -> Page:
        """A page of questions with their answers, by sort, order, fromdate, todate, min, max and page."""
        return self._page("questions", site, **query)

    def post(self, link: PostLink) -> Post:
        for kind in [link.kind] if link.kind else ["question", "answer"]:
            for item in self._page(f"{kind}s/{link.id}", link.site).items:
                return posts_of(item, link.site)[0]
        raise SdmlError(f"{link.site} has no post {link.id}. It may have been deleted.")

    def sites(self) -> list[str]:
        """The hosts of the network's main sites."""
        hosts: list[str] = []
        for page in range(1, 26):
            reply = self._call("sites", page=page, pagesize=PAGE_SIZE)
            mains = (site for site in reply.items or () if site.get("site_type") == "main_site")
            hosts += (site["site_url"].partition("//")[2] for site in mains)
            if not reply.has_more:
                break
        return hosts

    def _page(self, path: str, site: str, **query: str | int) -> Page:
        reply = self._call(path, site=site, pagesize=PAGE_SIZE, filter=self._filter(), **query)
        items = []
        for decoded in reply.items or ():
            with suppress(msgspec.ValidationError):
                items.append(read_item(decoded))
        return Page(items, reply.has_more, len(reply.items or ()) - len(items))

    def _filter(self) -> str:
        if not (name := self._limiter.saved_filter()):
            match self._call("filters/create", base="withbody", unsafe="false", include=FILTER_FIELDS).items:
                case [{"filter": str(name)}]:
                    self._limiter.save_filter(name)
                case _:
                    raise ApiUnavailable("The Stack Exchange API did not create a filter when asked to.")
        return name

    def _call(self, path: str, **query: str | int) -> _Reply:
        with self._limiter.turn() as turn:
            try:
                reply = self._get(path, query)
            except (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError) as error:
                # The error's own text has the URL, and so the key.
                cause = getattr(error.args[0], "reason", None) if error.args else None
                reached = not isinstance(cause, urllib3.exceptions.ConnectTimeoutError)
                turn.quota = turn.quota.failed(time.time(), reached=reached)
                fault = "timed out or broke off its reply" if reached else "cannot be reached"
                raise ApiUnavailable(f"The Stack Exchange API at {self._settings.api_url} {fault}.") from None
            except ApiUnavailable:
                turn.quota = turn.quota.failed(time.time(), reached=True)
                raise
            if reply.error_id is not None:
                raise self._error(reply, turn)
            turn.quota = turn.quota.answered(
                time.time(),
                remaining=turn.quota.remaining if reply.quota_remaining is None else reply.quota_remaining,
                maximum=reply.quota_max or turn.quota.maximum,
                backoff=reply.backoff,
            )
            return reply

    def _get(self, path: str, query: dict[str, str | int]) -> _Reply:
        url = f"{self._settings.api_url.rstrip('/')}/{path}"
        params = {**query, "key": self._settings.key or None}
        deadline = time.monotonic() + self._timeout
        content = bytearray()
        with self._session.get(
            url, params=params, timeout=self._timeout, stream=True, allow_redirects=False
        ) as response:
            while len(content) < MAX_REPLY_BYTES and (chunk := response.raw.read1(2**16)):
                content += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
        # Proxies strip Content-Encoding, so the bytes say whether they are compressed.
        with suppress(zlib.error, ValueError, RecursionError, msgspec.ValidationError):
            compressed = content.startswith(b"\x1f\x8b")
            text = zlib.decompressobj(31).decompress(content, MAX_REPLY_BYTES) if compressed else content
            reply = msgspec.convert(json.loads(text), _Reply)
            if reply.items is not None or reply.error_id is not None:
                return reply
        raise ApiUnavailable(
            f"The Stack Exchange API sent an unreadable reply (HTTP {response.status_code})."
        )

    def _error(self, reply: _Reply, turn: Turn) -> SdmlError:
        key = self._settings.key
        detail = (reply.error_message.replace(key, "***") if key else reply.error_message)[:200]
        said = f"{reply.error_name[:40]}: {detail}"
        if reply.error_id == 502:
            seconds = re.search(r"available in (\d{1,6}) seconds", detail)
            turn.quota = turn.quota.throttled(time.time(), int(seconds[1]) if seconds else None)
            kind = ApiUnavailable if turn.quota.remaining else QuotaSpent
            return kind(f"The Stack Exchange API is throttling this address ({said}).")
        turn.quota = turn.quota.failed(time.time(), reached=True)
        if reply.error_id in (500, 503):
            return ApiUnavailable(f"The Stack Exchange API is out of order ({said}).")
        if reply.error_id == 405 or re.search(r"\bkey\b", detail, re.IGNORECASE):
            return KeyRefused(f"The Stack Exchange API refused the key ({said}). Check stackexchange.key.")
        if "filter" in detail.lower():
            self._limiter.save_filter("")
        return ApiRefused(f"The Stack Exchange API refused the request ({said}).")
