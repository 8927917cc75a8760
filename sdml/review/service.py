"""The review page and its background work, as one thing to start and stop."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from wsgiref.types import WSGIApplication

from werkzeug.middleware.dispatcher import DispatcherMiddleware

from sdml.review.alerts import Destination, Problems
from sdml.review.chores import repeating
from sdml.review.desk import Desk
from sdml.review.smoke import look_up_reports
from sdml.review.web.app import create_app, warm_up
from sdml.review.web.guard import guarded
from sdml.review.web.server import serve
from sdml.settings import Settings
from sdml.sources.metasmoke.api import Metasmoke
from sdml.store.current import CurrentModel
from sdml.store.database import Storage

ALERT_SECONDS = 1
LOOKUP_SECONDS = 3
WARM_UP_SECONDS = 60


@contextmanager
def review_service(
    settings: Settings,
    storage: Storage,
    model: CurrentModel,
    mounts: Mapping[str, WSGIApplication],
    problems: Problems | None,
) -> Iterator[str]:
    """Serve the page and `mounts` and ask metasmoke, until the block ends. Yields its URL.

    Given the daemon's `problems`, it also sends alerts.
    """
    desk, started = Desk(settings, storage, model), time.time()
    page = create_app(desk)
    app = guarded(DispatcherMiddleware(page, dict(mounts)), settings.web)
    with ExitStack() as running:
        url = running.enter_context(serve(app, settings.web))
        if problems:
            for number, wanted in enumerate(settings.alerts, start=1):
                destination = Destination(desk, wanted, number, started, problems)
                running.enter_context(repeating(destination.name, destination.step, ALERT_SECONDS))
        if settings.metasmoke.key:
            step = partial(look_up_reports, storage.state, Metasmoke(settings.metasmoke))
            running.enter_context(repeating("metasmoke lookup", step, LOOKUP_SECONDS))
        running.enter_context(repeating("preparing the page", lambda _: warm_up(page, desk), WARM_UP_SECONDS))
        yield url
