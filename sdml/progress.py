"""Progress of long work, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress(doing: str, total: int | None, unit: str = "posts") -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar or, away from a terminal, prints an occasional line."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[pace]}")
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task(doing, total=total, pace="")
    started = logged = time.monotonic()
    done = 0

    def advance(count: int) -> None:
        nonlocal done, logged
        done += count
        now = time.monotonic()
        rate = done / max(now - started, 1e-6)
        pace = f"{done:,}{f' of {total:,}' if total else ''} {unit}, {rate:,.{int(rate < 10)}f} a second"
        bar.update(task, completed=done, pace=pace, refresh=True)
        if not console.is_terminal and now - logged >= SECONDS_BETWEEN_LOG_LINES:
            logged = now
            left = f", {max(total - done, 0) / rate:,.0f} s left" if total and rate else ""
            console.out(f"{doing}: {pace}{left}", highlight=False)

    with bar:
        yield advance
