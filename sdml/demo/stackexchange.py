"""A stand-in Stack Exchange on loopback: the websocket feed and the API, with their faults on demand."""

import gzip
import json
import logging
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Response
from websockets.sync.server import ServerConnection, serve

from sdml.demo.api import Api, Request
from sdml.demo.network import Json, Network, frame_of
from sdml.post import Post

CHANNEL = "155-questions-active"
HEARTBEAT = '{"action":"hb","data":"hb"}'


class Ban(NamedTuple):
    """The web page with which the API's proxy turns a client away."""

    retry_after: int | None = None


# A dictionary goes out as the reply, in the place of the API's.
Fault = Literal["html", "hang", "truncate", "strip encoding"] | Json | Ban


class StandIn:
    """Serves inside a `with` block. Any key is taken unless `key` names the right one."""

    def __init__(
        self, *, key: str | None = None, quota: int | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.clock = clock
        self.network = Network()
        self.api = Api(self.network, key=key, quota=quota)
        self.faults: deque[Fault] = deque()  # each spoils one reply
        self.subscribers: set[ServerConnection] = set()
        self.heard: list[str | bytes] = []  # what clients have sent on the socket
        self.refusing = False  # new connections to the feed
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self._http = _HttpServer(self)
        quiet = logging.Logger("stand-in", logging.CRITICAL)
        self._feed = serve(
            self._listen,
            "127.0.0.1",
            0,
            process_request=self._admit,
            ping_interval=None,
            close_timeout=1,
            logger=quiet,
        )
        self.api_url = f"http://127.0.0.1:{self._http.server_port}/2.4"
        self.websocket_url = f"ws://127.0.0.1:{self._feed.socket.getsockname()[1]}/"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        threading.Thread(target=self._feed.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.drop_sockets()
        self._feed.shutdown()
        self._http.shutdown()
        self._http.server_close()

    def add(self, post: Post, **how: Any) -> str:
        """Create or edit a post with no event, and return the frame that would have announced it.

        The options are those of `Network.add`.
        """
        with self.lock:
            return frame_of(self.network.add(post, now=self.clock(), **how))

    def publish(self, post: Post, **how: Any) -> None:
        """Create, edit or bump a post, and announce it."""
        self.send(self.add(post, **how))

    def delete(self, post: Post) -> None:
        with self.lock:
            self.network.delete(post)

    def send(self, frame: str | bytes) -> None:
        for subscriber in list(self.subscribers):
            with suppress(ConnectionClosed):
                subscriber.send(frame)

    def drop_sockets(self) -> None:
        for subscriber in list(self.subscribers):
            self.subscribers.discard(subscriber)
            with suppress(OSError):
                subscriber.socket.shutdown(socket.SHUT_RDWR)

    def _admit(self, connection: ServerConnection, _request: object) -> Response | None:
        return connection.respond(503, "Offline for maintenance") if self.refusing else None

    def _listen(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for message in connection:
                if message == CHANNEL:
                    self.subscribers.add(connection)
                self.heard.append(message)
        self.subscribers.discard(connection)


class _HttpServer(ThreadingHTTPServer):
    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(BaseHTTPRequestHandler):
    server: _HttpServer

    def do_GET(self) -> None:
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        with stand_in.lock:
            fault = stand_in.faults.popleft() if stand_in.faults else None
            now, spoiled = stand_in.clock(), fault not in (None, "strip encoding")
            reply = stand_in.api.answer(Request(now, unquote(url.path), dict(parse_qsl(url.query)), spoiled))
            if isinstance(fault, Ban):
                stand_in.api.bar(now + (fault.retry_after or 30))
        if fault == "hang":
            stand_in.closing.wait(60)
            return
        reply = fault if isinstance(fault, dict) else reply
        status, kind, body = 400 if "error_id" in reply else 200, "application/json", json.dumps(reply)
        if fault == "html":
            status, kind, body = 503, "text/html", "<html><h1>We are offline for maintenance</h1></html>"
        elif isinstance(fault, Ban):
            status, kind, body = 429, "text/html", "<html><h1>You are being rate limited</h1></html>"
        content = gzip.compress(body.encode(), compresslevel=1)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            if fault != "strip encoding":
                self.send_header("Content-Encoding", "gzip")
            if isinstance(fault, Ban) and fault.retry_after:
                self.send_header("Retry-After", str(fault.retry_after))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "truncate" else content)

    def date_time_string(self, timestamp: float | None = None) -> str:
        return super().date_time_string(self.server.stand_in.clock())

    def log_message(self, format: str, *args: Any) -> None:
        """Requests carry the key, and are kept in `api.requests` anyway."""
