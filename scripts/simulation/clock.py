"""A machine's clocks, under control."""

import threading
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from sdml.store.state.daemon import steady_clock


class Clock:
    """Time passes only when something sleeps. `error` is how far the machine's wall clock is set wrong."""

    def __init__(self, start):
        self.true = start
        self.error = 0.0
        self.reboot()

    def reboot(self):
        self._booted_at = self.true - 30

    def sleep(self, seconds):
        self.true += seconds

    @contextmanager
    def installed(self):
        """The stand-ins answer on other threads, and those see the true time."""
        machine, real_sleep = threading.get_ident(), time.sleep

        def is_machine():
            return threading.get_ident() == machine

        clocks = {
            "time": lambda: self.true + self.error * is_machine(),
            "monotonic": lambda: self.true - self._booted_at * is_machine(),
            "clock_gettime": lambda _: self.true - self._booted_at,
            "sleep": lambda seconds: self.sleep(seconds) if is_machine() else real_sleep(seconds),
        }
        with ExitStack() as stack:
            stack.enter_context(patch.multiple(time, **clocks))
            stack.enter_context(patch.object(steady_clock, "boot_id", lambda: str(self._booted_at)))
            yield self
