"""What `run` and `demo` share."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import structlog

lazy from sdml.live.daemon import Daemon
lazy from sdml.live.schedule.jobs import Timing
lazy from sdml.logs import configure_logs
lazy from sdml.pipeline.upgrade import current_model
lazy from sdml.review.service import review_service
lazy from sdml.settings import Settings
lazy from sdml.store.database import Storage


@contextmanager
def serving(
    settings: Settings,
    storage: Storage,
    config: Path | None,
    timing: Timing,
    *,
    looks_back: bool = True,
) -> Iterator[Daemon]:
    """The daemon and its page, until the block ends."""
    configure_logs(settings)
    # NumPy and SQLite give up the GIL at every call. By default each return can wait 5 ms for it.
    sys.setswitchinterval(0.0003)
    gc.freeze()  # walking the modules' objects would pause a preview for tens of milliseconds
    log, model = structlog.get_logger(), current_model(storage, settings.model)
    with (
        Daemon(settings, storage, model, config=config, timing=timing) as daemon,
        review_service(
            settings, storage, model, daemon.reporter.mounts(), daemon.health.problems, looks_back=looks_back
        ) as url,
    ):
        log.info("ready", page=url)
        yield daemon
    log.info("stopped")


def until_stopped() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
