"""The Stack Exchange API. Every call takes its turn at the limiter."""

import json
import re
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple, Protocol

import msgspec

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.quota import USUAL_BAN, QuotaSpent, Turn
from sdml.settings.live import StackExchangeSettings
from sdml.sources.stackexchange.items import ApiPost, Revision, posts_of, read_item
from sdml.sources.stackexchange.links import PostLink
from sdml.sources.transport import MOST_BYTES, Download, Http, TransportError, Unreachable

PAGE_SIZE = 100
TIMEOUT_SECONDS = 20
FILTER_FIELDS = (
    "question.answers;question.last_editor;answer.last_editor;answer.link;answer.title;revision.last_body"
)
# Without this, the API leaves out the questions in Stack Overflow's Staging Ground as if they were deleted.
STAGED_TOO = "PublishedAndStagingGround"


class PostMissing(SdmlError):
    """The API answered, and does not have the post."""


class ApiError(SdmlError):
    """A call that brought no items."""


class ApiUnavailable(ApiError):
    """A fault that should pass: no connection, an error page, a cut reply, a short throttle."""


class ApiRefused(ApiError):
    """The API will not serve this request, now or later."""


class KeyRefused(ApiRefused):
    """The API will not serve any request with this key."""


class Turns(Protocol):
    """What the client needs of `sdml.store.state.daemon.limiter.Limiter`."""

    def turn(self) -> AbstractContextManager[Turn]: ...
    def now(self) -> float: ...
    def saved_filter(self, fields: str) -> str | None: ...
    def save_filter(self, fields: str, name: str) -> None: ...


class Page(NamedTuple):
    items: list[ApiPost]
    has_more: bool
    unreadable: int  # items of an unexpected shape, which were left out
    sent_at: float  # by the API's clock


class _Reply(msgspec.Struct):
    items: list[dict[str, Any]] | None = None
    has_more: bool = False
    quota_remaining: int | None = None
    quota_max: int | None = None
    backoff: int | None = None
    error_id: int | None = None
    error_name: str = ""
    error_message: str = ""
    sent_at: float = 0


class StackExchange:
    """Raises `ApiError` or `QuotaSpent`. It waits out a backoff, and leaves retries to its caller."""

    def __init__(
        self, settings: StackExchangeSettings, limiter: Turns, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._settings = settings
        self._limiter = limiter
        self._http = Http("The Stack Exchange API", timeout=timeout)

    def threads(self, site: str, question_ids: Iterable[int]) -> Page:
        """Up to 100 questions with their answers. Deleted ones are left out."""
        return self._page(f"questions/{';'.join(map(str, question_ids))}", site, state=STAGED_TOO)

    def activity(self, site: str, since: int, page: int) -> Page:
        """A page of the threads in which anything has happened since a time, newest first."""
        return self.questions(site, sort="activity", order="desc", min=since, page=page, state=STAGED_TOO)

    def questions(self, site: str, **query: str | int) -> Page:
        """A page of questions with their answers, by sort, order, fromdate, todate, min, max and page."""
        return self._page("questions", site, **query)

    def revisions(self, site: str, post_ids: Iterable[int]) -> list[Revision]:
        """The newest 100 events in the histories of up to 100 posts."""
        path = f"posts/{';'.join(map(str, post_ids))}/revisions"
        reply = self._call(path, site=site, pagesize=PAGE_SIZE, filter=self._filter())
        try:
            return msgspec.convert(reply.items, list[Revision])
        except msgspec.ValidationError:
            raise ApiUnavailable("The Stack Exchange API sent revisions that sdml cannot read.") from None

    def post(self, link: PostLink) -> Post:
        for kind in [link.kind] if link.kind else ["question", "answer"]:
            state = {"state": STAGED_TOO} if kind == "question" else {}
            for item in self._page(f"{kind}s/{link.id}", link.site, **state).items:
                return posts_of(item, link.site)[0]
        raise PostMissing(f"{link.site} has no post {link.id}. It may have been deleted.")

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
        return Page(items, reply.has_more, len(reply.items or ()) - len(items), reply.sent_at)

    def _filter(self) -> str:
        if not (name := self._limiter.saved_filter(FILTER_FIELDS)):
            match self._call("filters/create", base="withbody", unsafe="false", include=FILTER_FIELDS).items:
                case [{"filter": str(name)}]:
                    self._limiter.save_filter(FILTER_FIELDS, name)
                case _:
                    raise ApiUnavailable("The Stack Exchange API did not create a filter when asked to.")
        return name

    def _call(self, path: str, **query: str | int) -> _Reply:
        url = f"{self._settings.api_url.rstrip('/')}/{path}"
        with self._limiter.turn() as turn:
            try:
                download = self._http.download(url, params={**query, "key": self._settings.key or None})
            except TransportError as error:
                reached = not isinstance(error, Unreachable)
                turn.quota = turn.quota.failed(self._limiter.now(), reached=reached)
                raise ApiUnavailable(str(error)) from None
            reply = _read(download)
            if reply is None or reply.error_id is not None:
                raise self._error(download, reply, turn)
            turn.quota = turn.quota.answered(
                self._limiter.now(),
                remaining=turn.quota.remaining if reply.quota_remaining is None else reply.quota_remaining,
                maximum=reply.quota_max or turn.quota.maximum,
                backoff=reply.backoff,
            )
            return reply

    def _error(self, download: Download, reply: _Reply | None, turn: Turn) -> SdmlError:
        key, now = self._settings.key, self._limiter.now()
        message = reply.error_message if reply else ""
        detail = (message.replace(key, "***") if key else message)[:200]
        said = f"{reply.error_name[:40]}: {detail}" if reply else f"HTTP {download.status}"
        # A ban by the proxy in front of the API is a web page, with the time in a header if anywhere.
        if download.status == 429 or download.retry_after or (reply and reply.error_id == 502):
            stated = [
                *map(int, re.findall(r"available in (\d{1,6}) seconds", detail)),
                download.retry_after or 0,
            ]
            turn.quota = turn.quota.throttled(
                now, max(stated) or (USUAL_BAN if download.status == 429 else None)
            )
            kind = ApiUnavailable if turn.quota.remaining else QuotaSpent
            return kind(f"The Stack Exchange API is throttling this address ({said}).")
        turn.quota = turn.quota.failed(now, reached=True)
        if reply is None:
            return ApiUnavailable(f"The Stack Exchange API sent an unreadable reply ({said}).")
        if reply.error_id in (500, 503):
            return ApiUnavailable(f"The Stack Exchange API is out of order ({said}).")
        if reply.error_id == 405 or re.search(r"\bkey\b", detail, re.IGNORECASE):
            return KeyRefused(f"The Stack Exchange API refused the key ({said}). Check stackexchange.key.")
        if "filter" in detail.lower():
            self._limiter.save_filter(FILTER_FIELDS, "")
        return ApiRefused(f"The Stack Exchange API refused the request ({said}).")


def _read(download: Download) -> _Reply | None:
    with suppress(zlib.error, ValueError, RecursionError, msgspec.ValidationError):
        content = download.content
        if content.startswith(b"\x1f\x8b"):  # proxies strip Content-Encoding
            content = zlib.decompressobj(31).decompress(content, MOST_BYTES)
        reply = msgspec.convert(json.loads(content), _Reply)
        if reply.items is not None or reply.error_id is not None:
            return msgspec.structs.replace(reply, sent_at=download.sent_at)
    return None
