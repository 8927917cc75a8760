"""Serving a WSGI application from a thread."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import create_server

from sdml.errors import SdmlError
from sdml.settings.review import WebSettings

MAX_REQUEST_BYTES = 1_000_000
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def serve(app: WSGIApplication, web: WebSettings) -> Iterator[str]:
    """Listen on `web.listen` until the block ends, and yield the URL."""
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        listener = socket.create_server((web.host, web.port), family=family)
    except OSError as error:
        raise SdmlError(
            f"Cannot serve the review page on {web.listen}: {error.strerror}. "
            "Stop the program that has that address, or change 'web.listen'."
        ) from None
    # It warns whenever a request waits for a thread, which a browser's burst of requests is enough for.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app, map=channels, sockets=[listener], ident="sdml", max_request_body_size=MAX_REQUEST_BYTES
    )
    stopping = threading.Event()

    def run() -> None:
        # waitress's own loop cannot be stopped from another thread.
        while not stopping.is_set():
            wasyncore.loop(timeout=1, map=channels, count=1)

    thread = threading.Thread(target=run, name="page", daemon=True)
    thread.start()
    host = LOOPBACK_FOR_WILDCARD.get(web.host, web.host)
    try:
        yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    finally:
        server.task_dispatcher.shutdown(timeout=0.5)
        stopping.set()
        server.pull_trigger()
        thread.join()
        wasyncore.close_all(channels)
