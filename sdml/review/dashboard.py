"""The dashboard's figures."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from sdml.post import Post
from sdml.review.desk import IN_VIEW, Desk
from sdml.review.waves import fingerprint
from sdml.review.wording import duration
from sdml.store.state import search, tallies

TOP = 8
DELAYS = {
    "0.1": "under 0.1 s",
    "1": "0.1 to 1 s",
    "10": "1 to 10 s",
    "60": "10 s to 1 min",
    "600": "1 to 10 min",
    "inf": "over 10 min",
}


class Span(NamedTuple):
    name: str
    bars: int
    hours: int  # a bar


SPANS = {"day": Span("24 hours", 24, 1), "week": Span("7 days", 28, 6), "month": Span("30 days", 30, 24)}


class Bar(NamedTuple):
    name: str
    value: float | None  # None where nothing was measured
    shown: str


@dataclass(frozen=True, kw_only=True)
class Figures:
    posts: list[Bar]
    flags: list[Bar]
    precision: list[Bar]
    quota: list[Bar]
    silence: list[Bar]
    delays: list[Bar]
    sites: list[Bar]
    domains: list[Bar]
    domains_from: int  # how many flags they were counted in
    labels: Counter[str]
    median_delay: str | None


def figures(desk: Desk, span: Span, now: float) -> Figures:
    first = (int(now // 3600) // span.hours - span.bars + 1) * span.hours
    starts = range(first, first + span.bars * span.hours, span.hours)
    style = "%b %d" if span.hours == 24 else "%b %d, %H:%M"
    names = [datetime.fromtimestamp(start * 3600, UTC).strftime(style) for start in starts]

    def series(values: Sequence[float | None], show: Callable[[float], str] = "{:,}".format) -> list[Bar]:
        return [
            Bar(name, value, "nothing measured" if value is None else show(value))
            for name, value in zip(names, values, strict=True)
        ]

    with desk.storage.state.read() as connection:

        def periods(name: tallies.Name, key: str | None = None) -> list[list[int]]:
            hourly = tallies.by_hour(connection, name, first, key)
            return [[hourly[hour] for hour in range(at, at + span.hours) if hour in hourly] for at in starts]

        def counts(name: tallies.Name, key: str | None = None) -> list[int]:
            return [sum(hours) for hours in periods(name, key)]

        def levels(name: tallies.Name, worst: Callable[[list[int]], int]) -> list[int | None]:
            return [worst(hours) if hours else None for hours in periods(name)]

        posts, flags = counts("posts"), counts("delays")
        right, wrong = counts("labels", "spam"), counts("labels", "ham")
        sites, delays = (
            tallies.by_key(connection, "flags", first),
            tallies.by_key(connection, "delays", first),
        )
        quota, silence = levels("quota", min), levels("silence", max)
        newest = search.find(
            connection, search.Filter(standings=("spam",), since=first * 3600), IN_VIEW["spam"]
        )
        flagged = [item.post for item in newest if item.label not in ("ham", "other")]

    shares = [spam / (spam + ham) if spam + ham else None for spam, ham in zip(right, wrong, strict=True)]
    return Figures(
        posts=series(posts),
        flags=series(flags),
        precision=series(shares, "{:.0%}".format),
        quota=series(quota),
        silence=series(silence, duration),
        delays=_bars([(words, delays[bound]) for bound, words in DELAYS.items()]),
        sites=_bars(sites.most_common(TOP)),
        domains=_bars(_top_domains(desk, flagged)),
        domains_from=len(flagged),
        labels=Counter(spam=sum(right), ham=sum(wrong)),
        median_delay=_median_delay(delays),
    )


def _bars(counts: Sequence[tuple[str, int]]) -> list[Bar]:
    return [Bar(name, count, f"{count:,}") for name, count in counts]


def _top_domains(desk: Desk, posts: Sequence[Post]) -> list[tuple[str, int]]:
    """The domains that most of these posts push, leaving out those that ordinary posts link to as well."""
    domains = [
        (name, post) for post in posts for name in fingerprint(post).contacts if name.startswith("domain:")
    ]
    top: list[tuple[str, int]] = []
    for name, count in Counter(name for name, _ in sorted(domains, key=lambda pair: pair[0])).most_common():
        if len(top) < TOP and name in desk.model.memory().rare([name]):
            top.append((name.removeprefix("domain:"), count))
    return top


def _median_delay(delays: Counter[str]) -> str | None:
    passed = 0
    for bound, words in DELAYS.items():
        passed += delays[bound]
        if passed and 2 * passed >= delays.total():
            return words
    return None
