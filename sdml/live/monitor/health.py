"""What has gone wrong and what has been done, as every worker reports it."""

import threading
import time
from collections import Counter
from typing import Literal

import structlog

from sdml.errors import SdmlError
from sdml.live.monitor.flow import Flow
from sdml.store.database import StorageError
from sdml.store.state.daemon.daemon_state import Problem

log = structlog.get_logger()
Count = Literal["events", "checked", "dropped", "posts", "flags", "requests", "bad_frames", "set_aside"]
SECONDS_BETWEEN_REPEATS = 3600


class Health:
    def __init__(self) -> None:
        self.previews = Flow()  # of events, from the feed into the database
        self._started_at = time.monotonic()
        self._event_at: float | None = None
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._counts: Counter[Count] = Counter()
        self._problems: dict[tuple[Problem, str], str] = {}
        self._warned_at: dict[str, float] = {}

    def uptime(self) -> float:
        return time.monotonic() - self._started_at

    def heard_event(self) -> None:
        self._event_at = time.monotonic()
        self.resolve("feed")

    @property
    def has_heard(self) -> bool:
        return self._event_at is not None

    def feed_age(self) -> float:
        return time.monotonic() - (self._event_at or self._started_at)

    def count(self, what: Count, many: int = 1) -> None:
        with self._lock:
            self._counts[what] += many

    def counts(self) -> Counter[Count]:
        with self._lock:
            return self._counts.copy()

    def problems(self) -> dict[Problem, str]:
        with self._lock:
            return {problem: message for (problem, _), message in self._problems.items()}

    def report(self, problem: Problem, message: str, *, worker: str = "", trace: bool = False) -> None:
        """Log a problem as it begins or changes, and not each time that it recurs."""
        with self._lock:
            is_news = message not in self._problems.values()
            self._problems[problem, worker] = message
        if is_news:
            log.warning(f"{problem} problem", detail=message, exc_info=trace)

    def resolve(self, *problems: Problem, worker: str = "") -> None:
        for problem in problems:
            with self._lock:
                stood = self._problems.pop((problem, worker), None)
                is_over = stood and all(other != problem for other, _ in self._problems)
            if is_over:
                log.info(f"{problem} recovered")

    def warn(self, event: str, **details: object) -> None:
        """Log a passing fault, at most once an hour."""
        now = time.monotonic()
        if event not in self._warned_at or now - self._warned_at[event] >= SECONDS_BETWEEN_REPEATS:
            self._warned_at[event] = now
            log.warning(event, **details)

    def failed(self, worker: str, error: Exception) -> None:
        if isinstance(error, StorageError):
            self.report("storage", str(error), worker=worker)
        elif isinstance(error, SdmlError | OSError):
            self.report("worker", f"The {worker} worker failed: {error}", worker=worker)
        else:
            message = f"The {worker} worker met a bug ({type(error).__name__}), and carries on."
            self.report("worker", message, worker=worker, trace=True)

    def succeeded(self, worker: str) -> None:
        self.resolve("storage", "worker", worker=worker)
