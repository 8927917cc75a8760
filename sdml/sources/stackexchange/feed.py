"""The network's websocket feed of active questions."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from html import escape
from typing import Annotated

import msgspec
import websocket

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.settings.live import HOST_PATTERN
from sdml.sources.stackexchange.api import USER_AGENT
from sdml.sources.stackexchange.items import Timestamp, plain_text

CHANNEL = "155-questions-active"
CONNECT_SECONDS = 10
MAX_FRAME_LENGTH = 2**16


class FeedError(SdmlError):
    """The connection has ended, or never began."""


class FeedUnreachable(FeedError):
    """There seems to be no network."""


class FeedDropped(FeedError):
    """The server ended the connection, as it does now and then."""


class Event(msgspec.Struct, frozen=True, kw_only=True):
    """Something happened in a question's thread. Only the question is described."""

    site: Annotated[str, msgspec.Meta(pattern=HOST_PATTERN)] = msgspec.field(name="siteBaseHostAddress")
    question_id: Annotated[int, msgspec.Meta(gt=0, lt=2**53)] = msgspec.field(name="id")
    title: str | None = msgspec.field(name="titleEncodedFancy", default=None)
    summary: str | None = msgspec.field(name="bodySummary", default=None)
    author: str | None = msgspec.field(name="ownerDisplayName", default=None)
    author_url: str | None = msgspec.field(name="ownerUrl", default=None)
    active_at: Timestamp = msgspec.field(name="lastActivityDate", default=0)

    @property
    def preview(self) -> Post:
        author_id = (self.author_url or "").partition("/users/")[2].partition("/")[0]
        return Post(
            site=self.site,
            id=self.question_id,
            question_id=self.question_id,
            title=plain_text(self.title or ""),
            body=escape(plain_text(self.summary or ""), quote=False),
            author=plain_text(self.author) if self.author else None,
            author_id=int(author_id) if author_id.isdecimal() and len(author_id) < 16 else None,
        )


def listen(
    url: str, *, stall_seconds: float, subscribed: Callable[[], None], bad_frame: Callable[[], None]
) -> Iterator[Event]:
    """Yield events until the connection fails or goes `stall_seconds` without one, then raise `FeedError`."""
    try:
        with closing(_connect(url)) as socket:
            socket.send(CHANNEL)
            subscribed()
            # Heartbeats do not move the deadline: a connection can deliver them and nothing else.
            deadline = time.monotonic() + stall_seconds
            while (left := deadline - time.monotonic()) > 0:
                socket.settimeout(left)
                opcode, frame = socket.recv_data()
                if opcode == websocket.ABNF.OPCODE_CLOSE:
                    raise websocket.WebSocketConnectionClosedException
                action, event = _read(frame)
                if action == "hb":
                    socket.send("hb")
                elif event:
                    yield event
                    deadline = time.monotonic() + stall_seconds
                elif action in (None, CHANNEL):
                    bad_frame()
    except websocket.WebSocketTimeoutException:
        pass
    except (websocket.WebSocketException, OSError):
        raise FeedDropped("The Stack Exchange feed dropped the connection.") from None
    raise FeedError(f"The Stack Exchange feed has stalled: no event for {stall_seconds:g} s.")


def _connect(url: str) -> websocket.WebSocket:
    try:
        # The library checks UTF-8 slowly, and drops the connection over one bad frame.
        return websocket.create_connection(
            url, timeout=CONNECT_SECONDS, header={"User-Agent": USER_AGENT}, skip_utf8_validation=True
        )
    except websocket.WebSocketBadStatusException as error:
        raise FeedError(f"The feed at {url} refused the handshake (HTTP {error.status_code}).") from None
    except (websocket.WebSocketException, OSError, ValueError) as error:
        raise FeedUnreachable(f"Cannot reach the Stack Exchange feed at {url} ({error}).") from None


def _read(frame: bytes) -> tuple[object, Event | None]:
    """A frame's action and its event. The action is None if the frame is unreadable."""
    try:
        match json.loads(frame) if len(frame) <= MAX_FRAME_LENGTH else None:
            case {"action": action, "data": str(data)} if action == CHANNEL:
                return action, msgspec.convert(json.loads(data), Event)
            case {"action": action}:
                return action, None
    except (ValueError, RecursionError, msgspec.ValidationError):
        pass
    return None, None
