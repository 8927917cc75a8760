"""Whether a queue is moving."""

import threading
import time


class Flow:
    def __init__(self) -> None:
        self.waiting = 0
        self._moved_at = 0.0
        self._lock = threading.Lock()

    def entered(self, many: int) -> None:
        with self._lock:
            if not self.waiting:
                self._moved_at = time.monotonic()
            self.waiting += many

    def served(self, many: int) -> None:
        with self._lock:
            self.waiting -= many
            if many:
                self._moved_at = time.monotonic()

    def given_up(self, many: int) -> None:
        """These have left the queue, but that is no progress."""
        with self._lock:
            self.waiting -= many

    def seconds_still(self) -> float:
        with self._lock:
            return time.monotonic() - self._moved_at if self.waiting else 0
