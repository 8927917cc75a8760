"""What has gone wrong and what has been done, as every worker reports it."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Literal

import structlog

from sdml.errors import SdmlError
from sdml.store.database import StorageError
from sdml.store.state.daemon_state import Problem

log = structlog.get_logger()
Count = Literal["events", "checked", "dropped", "posts", "flags", "requests", "bad_frames", "set_aside"]
SECONDS_BETWEEN_REPEATS = 3600
SECONDS_AFTER_A_FAULT = 1


class Health:
    def __init__(self) -> None:
        self.started_at = time.time()
        self.last_event_at: float | None = None
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._counts: Counter[Count] = Counter()
        self._problems: dict[tuple[Problem, str], str] = {}
        self._warned_at: dict[str, float] = {}

    def feed_age(self) -> float:
        return time.time() - (self.last_event_at or self.started_at)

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
        now = time.time()
        if now - self._warned_at.get(event, 0) >= SECONDS_BETWEEN_REPEATS:
            self._warned_at[event] = now
            log.warning(event, **details)

    def keep_running(self, worker: str, step: Callable[[], object], pause: float) -> None:
        """Repeat a worker's step until the daemon stops. No failure ends it, and none goes unsaid."""
        while not self.stopping.is_set():
            try:
                step()
            except StorageError as error:
                self.report("storage", f"{error} sdml keeps trying.", worker=worker)
            except (SdmlError, OSError) as error:
                self.report("worker", f"The {worker} worker failed: {error}", worker=worker)
            except Exception as error:
                message = f"The {worker} worker met a bug ({type(error).__name__}), and carries on."
                self.report("worker", message, worker=worker, trace=True)
            else:
                self.resolve("storage", "worker", worker=worker)
                self.stopping.wait(pause)
                continue
            self.stopping.wait(SECONDS_AFTER_A_FAULT)
