"""Which site `fetch ordinary` reads next, and from what date. Pure."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from sdml.clock import DAY, has_passed

# Nearly all spam is deleted within minutes, so what has stood for a week can be trusted.
SURVIVAL_SECONDS = 7 * DAY
TOP_UP_SECONDS = 30 * DAY
# Once these are met only the monthly top-ups go on, or nightly refreshes would add millions of posts a year.
POSTS_A_SITE = 1000
POSTS_IN_ALL = 50_000


class Walk(msgspec.Struct, frozen=True):
    """How far back through one site's questions the fetches have come."""

    posts: int = 0
    newest_read_at: float = 0
    to_date: int | None = None  # None once there is nothing older
    page: int = 1

    def is_stale(self, now: float) -> bool:
        return has_passed(TOP_UP_SECONDS, since=self.newest_read_at, now=now)

    def query(self, now: float) -> dict[str, str | int]:
        newest = int(now - SURVIVAL_SECONDS), 1
        to_date, page = newest if self.is_stale(now) or not self.to_date else (self.to_date, self.page)
        return {"sort": "creation", "order": "desc", "todate": to_date, "page": page}

    def after(self, now: float, posts: int, oldest: int | None) -> Walk:
        """Having read `query(now)`. `oldest` is its last question's date, if there are more beyond it."""
        walk = replace(self, posts=self.posts + posts)
        if self.is_stale(now):
            walk = replace(walk, newest_read_at=now)
            if self.posts:
                return walk
        # Dates reach further than page numbers, which end at 25 without a key. Pages get past a tie.
        return replace(walk, to_date=oldest, page=self.page + 1 if oldest == self.to_date else 1)


def next_round(sites: Sequence[str], walks: Mapping[str, Walk], now: float, *, bounded: bool) -> list[str]:
    """The sites that are due a page, with those that have given least first."""
    enough = max(POSTS_A_SITE, POSTS_IN_ALL // max(len(sites), 1)) if bounded else float("inf")
    known = {site: walks.get(site, Walk()) for site in sites}
    due = [
        site
        for site, walk in known.items()
        if walk.is_stale(now) or (walk.to_date is not None and walk.posts < enough)
    ]
    return sorted(due, key=lambda site: (not known[site].is_stale(now), known[site].posts))
