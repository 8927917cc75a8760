"""Serving a WSGI application from a thread."""

import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

from sdml.errors import SdmlError
from sdml.settings.review import WebSettings

# Above any route's own limit. Past this one waitress hangs up, and a client that is still sending may see
# only a broken connection, not the reason.
MAX_REQUEST_BYTES = 32 << 20
# Enough that requests which wait, for Stack Exchange or for their turn to be scored, leave some for the page.
THREADS = 16
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _JsonErrorTask(ErrorTask):
    """waitress's own refusals, in the form that the API's clients expect."""

    def execute(self) -> None:
        request: Any = self.request
        error = request.error
        body = json.dumps({"error": f"{error.reason}: {error.body}"}).encode()
        self.status = f"{error.code} {error.reason}"
        self.response_headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        self.set_close_on_finish()
        self.write(body)


class _Channel(HTTPChannel):
    error_task_class = _JsonErrorTask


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
        app,
        map=channels,
        sockets=[listener],
        ident="sdml",
        threads=THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
    )
    server.channel_class = _Channel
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
