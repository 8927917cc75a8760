"""How busy each site is, and how much of the network's spam it gets. Pure."""

from heapq import nlargest
from math import exp
from statistics import median_low

from msgspec import Struct

# Where 18,000 confirmed spam posts of 2016 were posted, by the feedback of Charcoal's volunteers.
SPAM_SHARES = {
    "stackoverflow.com": 0.234,
    "drupal.stackexchange.com": 0.134,
    "askubuntu.com": 0.117,
    "superuser.com": 0.115,
    "security.stackexchange.com": 0.042,
    "meta.stackexchange.com": 0.037,
    "money.stackexchange.com": 0.033,
    "gaming.stackexchange.com": 0.028,
    "workplace.stackexchange.com": 0.019,
    "arduino.stackexchange.com": 0.018,
    "android.stackexchange.com": 0.014,
    "movies.stackexchange.com": 0.013,
    "apple.stackexchange.com": 0.013,
    "mathoverflow.net": 0.012,
    "english.stackexchange.com": 0.012,
    "webapps.stackexchange.com": 0.007,
    "webmasters.stackexchange.com": 0.007,
    "math.stackexchange.com": 0.007,
    "academia.stackexchange.com": 0.006,
    "electronics.stackexchange.com": 0.006,
    "unix.stackexchange.com": 0.005,
    "travel.stackexchange.com": 0.005,
    "scifi.stackexchange.com": 0.004,
    "engineering.stackexchange.com": 0.004,
    "physics.stackexchange.com": 0.004,
}
SITES = 170
OTHER_SPAM_SHARE = (1 - sum(SPAM_SHARES.values())) / (SITES - len(SPAM_SHARES))
PRIOR_FLAGS = 100  # those shares count as this many flags: about a day's
REMEMBERED_EVENTS = 200_000
RATE_SECONDS = 1800
SITES_ASKED_THE_TIME = 5


class Activity(Struct):
    events: float = 0
    flags: float = 0
    last_event_at: float = 0  # by the steady clock
    last_active_at: int = 0  # the same moment, as the event gave it
    newest_id: int = 0  # questions and answers share one rising sequence
    newest_at: float = 0


class Traffic:
    def __init__(self, sites: dict[str, Activity]) -> None:
        self.sites = sites
        self._events = sum(site.events for site in sites.values())
        self._flags = sum(site.flags for site in sites.values())
        self._rate = self._rate_at = 0.0

    def note_event(self, site: str, now: float, active_at: int = 0) -> None:
        activity = self.activity(site)
        activity.events += 1
        activity.last_event_at, activity.last_active_at = now, active_at
        self._events += 1
        self._rate = self._rate * exp(min(self._rate_at - now, 0) / RATE_SECONDS) + 1 / RATE_SECONDS
        self._rate_at = now
        if self._events > REMEMBERED_EVENTS:
            self._events, self._flags = self._events / 2, self._flags / 2
            for each in self.sites.values():
                each.events, each.flags = each.events / 2, each.flags / 2

    def network_lead(self) -> float | None:
        """How far Stack Exchange's clock is ahead of the steady one. One odd event cannot sway it."""
        dated = (site for site in self.sites.values() if site.last_active_at)
        latest = nlargest(SITES_ASKED_THE_TIME, dated, key=lambda site: site.last_event_at)
        return median_low(site.last_active_at - site.last_event_at for site in latest) if latest else None

    def note_flag(self, site: str) -> None:
        self.activity(site).flags += 1
        self._flags += 1

    def note_post(self, site: str, post_id: int, created_at: float) -> None:
        activity = self.activity(site)
        if post_id > activity.newest_id:
            activity.newest_id, activity.newest_at = post_id, created_at

    def is_new(self, site: str, question_id: int, now: float) -> bool:
        """Whether an event is about a question that was just asked, which only its id can tell."""
        activity = self.activity(site)
        # Posts made within moments of each other can be announced in either order.
        slack = 10 if now - activity.newest_at < 30 else 0
        return question_id > activity.newest_id - slack

    def seconds_between_events(self, site: str) -> float:
        return 1 / (self._event_share(site) * max(self._rate, 1 / RATE_SECONDS))

    def spamminess(self, site: str) -> float:
        """How much likelier an event here is to be spam than one anywhere, bounded so no site starves."""
        flags = self.activity(site).flags + PRIOR_FLAGS * SPAM_SHARES.get(site, OTHER_SPAM_SHARE)
        return min(max(flags / (self._flags + PRIOR_FLAGS) / self._event_share(site), 0.7), 4)

    def _event_share(self, site: str) -> float:
        return (self.activity(site).events + 0.5) / (self._events + 0.5 * len(self.sites))

    def activity(self, site: str) -> Activity:
        return self.sites.get(site) or self.sites.setdefault(site, Activity())
