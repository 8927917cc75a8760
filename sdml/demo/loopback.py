"""A server on loopback that speaks HTTP and websocket on one port, and fails on demand."""

import json
import socket
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from websockets.exceptions import InvalidState
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

# "html" is an error page in place of the work. The others spoil the reply to work that was done.
# None lets one reply through unspoiled, and any other word is for the stand-in to interpret.
Mishap = Literal["html", "truncate", "hang"] | str | None
ERROR_PAGE = "<html><h1>We're sorry, but something went wrong.</h1></html>"


class Call(NamedTuple):
    """A request."""

    method: str
    path: str
    query: dict[str, str]
    form: dict[str, str]
    headers: Mapping[str, str]  # by their names in lower case
    fault: Mishap


class Answer(NamedTuple):
    status: int
    body: Any = ""  # text goes out as a page, and anything else as JSON
    headers: tuple[tuple[str, str], ...] = ()


class Peer:
    """A client's websocket."""

    def __init__(self, connection: socket.socket, head: bytes) -> None:
        self._connection, self._protocol, self._lock = connection, ServerProtocol(), threading.Lock()
        self._protocol.receive_data(head)
        [handshake] = self._protocol.events_received()
        self._protocol.send_response(self._protocol.accept(handshake))  # type: ignore[arg-type]
        self._flush()

    def __iter__(self) -> Iterator[str]:
        """What the client sends, until the connection ends."""
        with suppress(OSError):
            while data := self._connection.recv(1 << 16):
                with self._lock:
                    self._protocol.receive_data(data)
                    frames = [each for each in self._protocol.events_received() if isinstance(each, Frame)]
                    self._flush()
                yield from (bytes(frame.data).decode() for frame in frames if frame.opcode is Opcode.TEXT)

    def send(self, frame: object) -> None:
        """Text goes out as it is, and anything else as JSON."""
        with self._lock, suppress(OSError, InvalidState):
            self._protocol.send_text((frame if isinstance(frame, str) else json.dumps(frame)).encode())
            self._flush()

    def drop(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _flush(self) -> None:
        self._connection.sendall(b"".join(self._protocol.data_to_send()))


class LoopbackServer:
    """Serves at `url` inside a `with` block. A stand-in fills in the four methods at the end."""

    def __init__(self, heartbeat_seconds: float) -> None:
        self.calls: list[Call] = []
        self.faults: deque[Mishap] = deque()  # one for each of the next replies
        self.faults_at: dict[str, deque[Mishap]] = defaultdict(deque)  # the same, for one path
        self.peers: set[Peer] = set()
        self.silent = False  # the sockets stay open, and carry nothing
        self.down = False  # every request and handshake gets an error page
        self.lock = threading.RLock()
        self.closing = threading.Event()
        self._heartbeat_seconds = heartbeat_seconds
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.drop_sockets()
        self._server.shutdown()
        self._server.server_close()

    def drop_sockets(self) -> None:
        for peer in list(self.peers):
            peer.drop()

    def broadcast(self, frame: object) -> None:
        for peer in () if self.silent else list(self.peers):
            peer.send(frame)

    def _beat(self) -> None:
        while not self.closing.wait(self._heartbeat_seconds):
            self.broadcast(self.heartbeat())

    def answer(self, call: Call) -> Answer:
        raise NotImplementedError

    def admits(self, handshake: Call) -> bool:
        raise NotImplementedError

    def converse(self, peer: Peer, handshake: Call) -> None:
        raise NotImplementedError

    def heartbeat(self) -> object:
        raise NotImplementedError


class _Server(ThreadingHTTPServer):
    def __init__(self, stand_in: LoopbackServer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query, form = (dict(parse_qsl(text, keep_blank_values=True)) for text in (url.query, body))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, unquote(url.path), query, form, headers, None)
        if "upgrade" in headers:
            self._upgrade(call)
            return
        with stand_in.lock:
            faults = stand_in.faults_at[call.path] or stand_in.faults
            call = call._replace(fault="html" if stand_in.down else faults.popleft() if faults else None)
            stand_in.calls.append(call)
            answer = Answer(500, ERROR_PAGE) if call.fault == "html" else stand_in.answer(call)
        if call.fault == "hang":
            stand_in.closing.wait(60)
        else:
            self._reply(answer, whole=call.fault != "truncate")

    do_POST = do_GET

    def _upgrade(self, call: Call) -> None:
        stand_in = self.server.stand_in
        if stand_in.down or not stand_in.admits(call):
            self._reply(Answer(503 if stand_in.down else 403, ERROR_PAGE))
            return
        head = [self.requestline, *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
        peer = Peer(self.connection, "\r\n".join(head).encode())
        stand_in.peers.add(peer)
        try:
            stand_in.converse(peer, call)
        finally:
            stand_in.peers.discard(peer)

    def _reply(self, answer: Answer, *, whole: bool = True) -> None:
        is_page = isinstance(answer.body, str)
        content = (answer.body if is_page else json.dumps(answer.body)).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            self.send_header("Content-Type", "text/html; charset=utf-8" if is_page else "application/json")
            self.send_header("Content-Length", str(len(content)))
            for name, value in answer.headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content if whole else content[: len(content) // 2])

    def log_message(self, format: str, *args: Any) -> None:
        """Requests carry secrets, and are kept in `calls` anyway."""
