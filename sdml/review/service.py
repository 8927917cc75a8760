"""The review page and its background work, as one thing to start and stop."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING
from wsgiref.types import WSGIApplication

from flask import Flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from sdml.review.web.guard import guarded
from sdml.review.web.server import serve
from sdml.settings import Settings
from sdml.store.database import Storage

if TYPE_CHECKING:
    from sdml.store.current import CurrentModel


@contextmanager
def review_service(
    settings: Settings,
    storage: Storage,
    model: "CurrentModel",
    mounts: Mapping[str, WSGIApplication],
    alerts: bool = True,
) -> Iterator[str]:
    """Serve the page and `mounts` until the block ends. Yields the page's URL."""
    app = guarded(DispatcherMiddleware(Flask(__name__), dict(mounts)), settings.web)
    with serve(app, settings.web) as url:
        yield url
