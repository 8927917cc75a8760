"""The network's websocket feed of active questions."""

import json
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Annotated

import msgspec
import websocket

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.settings.live import HOST_PATTERN
from sdml.sources.stackexchange.items import Timestamp, plain_text
from sdml.sources.transport import TransportError, Unreachable, Untrusted, open_socket

CHANNEL = "155-questions-active"
MAX_FRAME_LENGTH = 2**16
DROPPED = "The Stack Exchange feed dropped the connection."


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


class Feed:
    """One connection, subscribed from the start. Raises `FeedError` if none can be made."""

    def __init__(self, url: str, *, bad_frame: Callable[[], None]) -> None:
        self._bad_frame = bad_frame
        try:
            self._socket = open_socket("The Stack Exchange feed", url)
            self._socket.send(CHANNEL)
        except TransportError as error:
            if isinstance(error, Unreachable) and not isinstance(error, Untrusted):
                raise FeedUnreachable(f"Cannot reach the Stack Exchange feed at {url}.") from None
            raise FeedError(str(error)) from None
        except websocket.WebSocketException, OSError:
            raise FeedDropped(DROPPED) from None

    def next_event(self, stall_seconds: float) -> Event:
        """Raises `FeedError` if the connection fails, or brings no event in that time."""
        # Heartbeats do not move the deadline: a connection can deliver them and nothing else.
        deadline = time.monotonic() + stall_seconds
        try:
            while (left := deadline - time.monotonic()) > 0:
                self._socket.settimeout(left)
                opcode, frame = self._socket.recv_data()
                if opcode == websocket.ABNF.OPCODE_CLOSE:
                    raise FeedDropped(DROPPED)
                action, event = _read(frame)
                if event:
                    return event
                if action == "hb":
                    self._socket.send("hb")
                elif action in (None, CHANNEL):
                    self._bad_frame()
        except websocket.WebSocketTimeoutException:
            pass
        except websocket.WebSocketException, OSError:
            raise FeedDropped(DROPPED) from None
        raise FeedError(f"The Stack Exchange feed has stalled: no event for {stall_seconds:g} s.")

    def close(self) -> None:
        """Any thread may call this, and so end another's wait for an event."""
        if connection := self._socket.sock:
            with suppress(OSError):  # the other thread may have closed it already
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()


def _read(frame: bytes) -> tuple[object, Event | None]:
    """A frame's action and its event. The action is None if the frame is unreadable."""
    try:
        match json.loads(frame) if len(frame) <= MAX_FRAME_LENGTH else None:
            case {"action": action, "data": str(data)} if action == CHANNEL:
                return action, msgspec.convert(json.loads(data), Event)
            case {"action": action}:
                return action, None
    except ValueError, RecursionError, msgspec.ValidationError:
        pass
    return None, None
