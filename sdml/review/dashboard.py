"""The dashboard's figures."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from sdml.clock import DAY, HOUR, MINUTE, duration
from sdml.review.desk import Desk
from sdml.store.state.posts import tallies

TOP = 8
DELAYS = {
    0.1: "under 0.1 s",
    1: "0.1 to 1 s",
    10: "1 to 10 s",
    60: "10 s to 1 min",
    600: "1 to 10 min",
    math.inf: "over 10 min",
}


class Period(NamedTuple):
    name: str
    bars: int
    bar_seconds: int

    @property
    def seconds(self) -> int:
        return self.bars * self.bar_seconds


PERIODS = {
    "day": Period("24 hours", 24, HOUR),
    "week": Period("7 days", 28, 6 * HOUR),
    "month": Period("30 days", 30, DAY),
}


class Bar(NamedTuple):
    name: str
    value: float | None  # None where nothing was measured
    shown: str


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    since: int
    posts: list[Bar]
    flags: list[Bar]
    precision: list[Bar]
    quota: list[Bar]
    silence: list[Bar]
    delays: list[Bar]
    sites: list[Bar]
    domains: list[Bar]
    labels: Counter[str]
    median_delay: str | None


def summarise(desk: Desk, period: Period, now: float) -> Dashboard:
    """The figures of the period that ends with the present minute."""
    end = int(now // MINUTE + 1) * MINUTE
    window = range(end - period.seconds, end, period.bar_seconds)
    with desk.storage.state.read() as connection:
        posts = tallies.by_period(connection, "posts", window)
        quota = tallies.by_period(connection, "quota", window)
        silence = tallies.by_period(connection, "silence", window)
        flags = tallies.flags_by_period(connection, window)
        sites = tallies.flags_by_site(connection, window)
        delays = tallies.flags_by_delay(connection, window, list(DELAYS))
        domains = tallies.flags_by_domain(connection, window)
    bars = range(period.bars)
    right, wrong = ([flags[bar, label] for bar in bars] for label in ("spam", "ham"))
    obscure = desk.model.memory().rare([name for name, _ in domains])
    passed = zip(DELAYS.values(), accumulate(delays), strict=True)

    def series(values: Mapping[int, float], show: Callable[[float], str] = "{:,}".format) -> list[Bar]:
        names = (datetime.fromtimestamp(window[bar], UTC).strftime("%b %d, %H:%M") for bar in bars)
        return [
            Bar(name, values.get(bar), show(values[bar]) if bar in values else "nothing measured")
            for bar, name in enumerate(names)
        ]

    return Dashboard(
        since=window.start,
        posts=series({bar: posts.get(bar, 0) for bar in bars}),
        flags=series(
            {bar: sum(flags[bar, label] for label in ("spam", "ham", "other", None)) for bar in bars}
        ),
        precision=series(
            {bar: right[bar] / judged for bar in bars if (judged := right[bar] + wrong[bar])}, "{:.0%}".format
        ),
        quota=series(quota),
        silence=series(silence, duration),
        delays=_bars(list(zip(DELAYS.values(), delays, strict=True))),
        sites=_bars(sites.most_common(TOP)),
        domains=_bars([(name.partition(":")[2], count) for name, count in domains if name in obscure][:TOP]),
        labels=Counter(spam=sum(right), ham=sum(wrong)),
        median_delay=next((words for words, count in passed if count and 2 * count >= sum(delays)), None),
    )


def _bars(counts: Sequence[tuple[str, int]]) -> list[Bar]:
    return [Bar(name, count, f"{count:,}") for name, count in counts]
