"""The nightly refresh: when it runs, and what a stop does to it."""

import signal
import subprocess
import sys
import threading

import pytest
from filelock import FileLock, Timeout
from live_helpers import until

from sdml.clock import DAY, HOUR
from sdml.live.refresh import Ending, run_tethered


@pytest.fixture
def endings(rig, sdml):
    """How the next refreshes end. `runs` counts them."""
    sdml.configure(metasmoke={"key": "invented"})
    rig.tick, rig.runs, endings = HOUR, 0, []

    def refresh(_command, _stop):
        rig.runs += 1
        return endings.pop(0) if endings else Ending(True, "Activated model 2.")

    rig.nightly = refresh
    return endings


def test_a_refresh_that_was_cut_short_runs_again_but_not_for_ever(rig, endings):
    rig.start().stop()
    rig.clock.sleep(DAY)
    endings.append(None)
    rig.start().stop()
    rig.start().stop()
    rig.start().stop()
    assert (rig.runs, len(rig.logged("refreshed"))) == (2, 1)
    rig.clock.sleep(DAY)
    endings += [None] * 9
    for _ in range(5):
        rig.start().stop()
    assert rig.runs == 5 and "cut short 3 times" in rig.start().problems["refresh"]


def test_a_failure_is_remembered_across_a_restart_until_a_refresh_succeeds(rig, endings):
    endings.append(Ending(False, "Error: No key.\n"))
    rig.start().stop()
    rig.clock.sleep(DAY)
    rig.start().stop()
    assert rig.start().problems["refresh"].endswith("No key.")
    rig.run(DAY + HOUR)
    assert "refresh" not in rig.problems


def test_a_refresh_by_a_clock_that_was_a_month_ahead_does_not_put_off_the_next(rig, endings):
    rig.start().clock.error = 30 * DAY
    rig.run(HOUR)
    rig.clock.error, before = 0, rig.runs
    rig.run(HOUR)
    assert rig.runs == before + 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_refresh_and_its_workers_end_with_the_daemon(tmp_path, how):
    lock = tmp_path / "held by a worker"
    worker = f"import filelock, time; held = filelock.FileLock({str(lock)!r}); held.acquire(); time.sleep(99)"
    refresh = [
        sys.executable,
        "-c",
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])",
    ]
    daemon = f"import threading, sdml.live.refresh as r; r.run_tethered({refresh!r}, threading.Event())"

    def is_held():
        try:
            with FileLock(lock, blocking=False):
                return False
        except Timeout:
            return True

    with subprocess.Popen([sys.executable, "-c", daemon]) as process:
        until(is_held)
        process.send_signal(how)
    until(lambda: not is_held(), 30)


def test_a_stop_ends_the_refresh_and_a_kill_is_named():
    (stop := threading.Event()).set()
    assert run_tethered(["sleep", "99"], stop) is None
    assert run_tethered(["sh", "-c", "kill -9 $$"], threading.Event()) == (
        False,
        "It was killed by signal 9.",
    )
