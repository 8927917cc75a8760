"""A websocket that carries JSON, from a server that is never silent for long."""

import json
import time
from contextlib import suppress
from typing import Any

import websocket

from sdml.sources.transport import TransportError, open_socket

POLL_SECONDS = 1
LONGEST_FRAME = 4 << 20


class JsonSocket:
    """Raises `TransportError` once the connection is of no more use. No error quotes a frame."""

    def __init__(self, name: str, url: str, *, longest_silence: float, **options: Any) -> None:
        self._name, self._longest_silence = name, longest_silence
        self._socket = open_socket(name, url, **options)
        self._socket.settimeout(min(POLL_SECONDS, longest_silence))
        self._heard = time.monotonic()

    def send(self, frame: object) -> None:
        try:
            self._socket.send(json.dumps(frame))
        except websocket.WebSocketException, OSError:
            raise self._dropped() from None

    def receive(self) -> Any:
        """The next frame, or None if it is unreadable or does not come within a moment."""
        try:
            opcode, frame = self._socket.recv_data()
        except websocket.WebSocketTimeoutException:
            if time.monotonic() - self._heard < self._longest_silence:
                return None
            raise TransportError(f"{self._name} was silent for {self._longest_silence:g} s.") from None
        except websocket.WebSocketException, OSError:
            raise self._dropped() from None
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            raise self._dropped()
        self._heard = time.monotonic()
        with suppress(ValueError, RecursionError):
            return json.loads(frame) if len(frame) <= LONGEST_FRAME else None
        return None

    def close(self) -> None:
        self._socket.shutdown()  # type: ignore[no-untyped-call]

    def _dropped(self) -> TransportError:
        return TransportError(f"{self._name} dropped the connection.")
