"""The review page and its background work, as one thing to start and stop."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from wsgiref.types import WSGIApplication

from werkzeug.middleware.dispatcher import DispatcherMiddleware

from sdml.review.alerts.destination import Destination, Problems
from sdml.review.charcoal.workers import charcoal_workers
from sdml.review.chat.bot import chat_workers
from sdml.review.desk import Desk
from sdml.review.lists.updates import nightly_sync
from sdml.review.looking_back.workers import looking_back
from sdml.review.web.app import create_app, warm_up
from sdml.review.web.guard import guarded
from sdml.review.web.server import serve
from sdml.settings import Settings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.workers import Worker, running

ALERT_SECONDS = 1
WARM_UP_SECONDS = 60


@contextmanager
def review_service(
    settings: Settings,
    storage: Storage,
    model: CurrentModel,
    mounts: Mapping[str, WSGIApplication],
    problems: Problems | None,
    *,
    looks_back: bool = True,
) -> Iterator[str]:
    """Serve the page and `mounts` and do the background work, until the block ends. Yields the page's URL."""
    desk = Desk(settings, storage, model)
    page = create_app(desk)
    app = guarded(DispatcherMiddleware(page, dict(mounts)), settings.web, storage.state)
    warming = Worker("preparing the page", partial(warm_up, page, desk), WARM_UP_SECONDS)
    with (
        serve(app, settings.web) as url,
        review_workers(desk, problems, url, looks_back=looks_back) as workers,
        running([*workers, warming]),
    ):
        yield url


@contextmanager
def review_workers(
    desk: Desk, problems: Problems | None, url: str = "", *, looks_back: bool = True
) -> Iterator[list[Worker]]:
    """The background work, not yet started.

    Only the daemon gives its `problems`. It alone alerts, syncs the lists, follows metasmoke and joins chat.
    """
    settings, state, started = desk.settings, desk.storage.state, time.time()
    page_url = f"https://{settings.web.hosts[0]}/" if settings.web.hosts else url
    with ExitStack() as connected:
        workers = looking_back(state, desk.model) if looks_back else []
        workers += connected.enter_context(charcoal_workers(desk, in_daemon=bool(problems)))
        if problems:
            for number, wanted in enumerate(settings.alerts, start=1):
                destination = Destination(desk, wanted, number, started, problems, page_url)
                workers.append(Worker(destination.name, _timed(destination.step), ALERT_SECONDS))
            workers.append(nightly_sync(state, settings.smokedetector))
            workers += connected.enter_context(chat_workers(desk))
        yield workers


def _timed(step: Callable[[float], None]) -> Callable[[], None]:
    return lambda: step(time.time())
