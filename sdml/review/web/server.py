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
    thread = threading.Thread(target=server.run, name="page", daemon=True)
    thread.start()
    host = LOOPBACK_FOR_WILDCARD.get(web.host, web.host)
    try:
        yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    finally:
        server.task_dispatcher.shutdown(timeout=0.5)
        # The loop's own thread closes the sockets. It can wake, and close the trigger, before we pull it.
        with server.trigger.lock:
            server.trigger.thunks.append(lambda: wasyncore.close_all(channels))
            server.trigger.pull_trigger()
        thread.join(timeout=0.5)
