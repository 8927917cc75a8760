"""The stand-in's API 2.3 and 2.4: its routes, filters, paging, quota and errors, apart from HTTP."""

import re
from collections import deque
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from sdml.clock import DAY
from sdml.demo.network import Hosted, Json, Network, item_of, revisions_of
from sdml.quota import KEYED_QUOTA, KEYLESS_QUOTA

DEFAULT_FIELDS = frozenset({"question.title", "question.link"})
SORTS: dict[str, Callable[[Hosted], int]] = {
    "activity": attrgetter("active_at"),
    "creation": attrgetter("created_at"),
    "votes": attrgetter("votes"),
}
CACHE_SECONDS = 60


class Request(NamedTuple):
    at: float
    path: str
    query: dict[str, str]
    spoiled: bool = False  # by a fault, so that the client never sees the reply


class Refusal(Exception):
    def __init__(self, number: int, name: str, message: str) -> None:
        self.reply = {"error_id": number, "error_name": name, "error_message": message}


class Api:
    def __init__(self, network: Network, *, key: str | None, quota: int | None) -> None:
        self.requests: deque[Request] = deque(maxlen=10_000)
        self.violations: list[str] = []  # what the real API would have punished, or asks not to be done
        self.used = 0  # of the quota; raise it to stand for other tools on the address
        self.next_backoff: int | None = None
        self._network = network
        self._key = key
        self._quota = quota
        self._filters = {
            "default": DEFAULT_FIELDS,
            "withbody": DEFAULT_FIELDS | {"question.body", "answer.body"},
        }
        self._cache: dict[object, tuple[float, Json]] = {}
        self._barred_until = self._resets_at = 0.0

    def answer(self, request: Request) -> Json:
        """The reply's JSON. With an `error_id` it goes out as HTTP 400."""
        self.requests.append(request)
        try:
            maximum = self._admit(request)
            reply = self._cached(request) | {"quota_max": maximum, "quota_remaining": maximum - self.used}
        except Refusal as refusal:
            return refusal.reply
        if self.next_backoff and not request.spoiled:
            reply["backoff"], self.next_backoff = self.next_backoff, None
            self.bar(request.at + reply["backoff"] + 1)
        return reply

    def bar(self, until: float) -> None:
        """Any call before then is a violation."""
        self._barred_until = max(self._barred_until, until)

    def _admit(self, request: Request) -> int:
        key = request.query.get("key")
        if key is not None and self._key not in (None, key):
            raise Refusal(400, "bad_parameter", "`key` doesn't match a known application")
        maximum = self._quota or (KEYED_QUOTA if key else KEYLESS_QUOTA)
        if request.at >= self._resets_at:
            self.used, self._resets_at = 0 if self._resets_at else self.used, request.at + DAY
        too_many = "too many requests from this IP, more requests available in {:.0f} seconds"
        if request.at < self._barred_until:
            self.violations.append("Violation of backoff parameter")
        elif len(self.requests) > 30 and request.at - self.requests[-31].at < 1:
            self.violations.append(too_many.format(30))
        elif self.used >= maximum:
            self.violations.append(too_many.format(self._resets_at - request.at))
        else:
            self.used += 1
            return maximum
        raise Refusal(502, "throttle_violation", self.violations[-1])

    def _cached(self, request: Request) -> Json:
        fresh_from = request.at - CACHE_SECONDS
        self._cache = {same: kept for same, kept in self._cache.items() if kept[0] > fresh_from}
        same = frozenset(re.split("[/;]", request.path)), frozenset(request.query.items())
        if same not in self._cache:
            self._cache[same] = request.at, self._route(request.path, request.query)
        return self._cache[same][1]

    def _route(self, path: str, query: dict[str, str]) -> Json:
        version, *route = path.strip("/").split("/")
        if version == "2.3":
            query = query | {"state": "Published"}
        match route if version in ("2.3", "2.4") else None:
            case ["filters", "create"]:
                name = f"!stand-in.({len(self._filters)}*"
                self._filters[name] = self._fields(query, "base") | set(query.get("include", "").split(";"))
                return {"items": [{"filter": name, "filter_type": "safe"}], "has_more": False}
            case ["sites"]:
                sites = [
                    {
                        "site_url": f"https://{host}",
                        "site_type": "meta_site" if ".meta." in host else "main_site",
                    }
                    for host in self._network.sites
                ]
                part, has_more = _page(len(sites), query)
                return {"items": sites[part], "has_more": has_more}
            case ["questions"]:
                return self._posts(list(self._questions(query).values()), query)
            case ["questions", ids]:
                questions = self._questions(query)
                return self._posts([questions[each] for each in _ids(ids) if each in questions], query)
            case ["answers", ids]:
                threads, wanted = self._questions(query).values(), _ids(ids)
                return self._posts(
                    [q.answers[each] for q in threads for each in wanted & q.answers.keys()], query
                )
            case ["posts", ids, "revisions"]:
                wanted, fields = _ids(ids), self._fields(query, "filter")
                posts = (each for q in self._questions(query).values() for each in (q, *q.answers.values()))
                items = [
                    item for each in posts if each.post.id in wanted for item in revisions_of(each, fields)
                ]
                part, has_more = _page(len(items), query)
                return {"items": items[part], "has_more": has_more}
        raise Refusal(404, "no_method", "no method found with this name")

    def _questions(self, query: dict[str, str]) -> dict[int, Hosted]:
        if (site := query.get("site")) not in self._network.sites:
            raise Refusal(400, "bad_parameter", f"No site found for name `{site}`")
        return self._network.sites[site]

    def _fields(self, query: dict[str, str], name: str) -> frozenset[str]:
        if (fields := self._filters.get(query.get(name, "default"))) is None:
            raise Refusal(400, "bad_parameter", "Invalid filter specified")
        return fields

    def _posts(self, entries: list[Hosted], query: dict[str, str]) -> Json:
        fields = self._fields(query, "filter")
        if (sort := SORTS.get(query.get("sort", "activity"))) is None:
            raise Refusal(400, "bad_parameter", "sort")
        if query.get("state") != "PublishedAndStagingGround":
            entries = [entry for entry in entries if not entry.staged]
        for by, low, high in ((sort, "min", "max"), (SORTS["creation"], "fromdate", "todate")):
            least, most = _number(query, low, -(2**62)), _number(query, high, 2**62)
            entries = [entry for entry in entries if least <= by(entry) <= most]
        entries.sort(key=sort, reverse=query.get("order", "desc") == "desc")
        part, has_more = _page(len(entries), query)
        return {"items": [item_of(entry, fields) for entry in entries[part]], "has_more": has_more}


def _page(count: int, query: dict[str, str]) -> tuple[slice, bool]:
    page, size = _number(query, "page", 1), _number(query, "pagesize", 30)
    if page < 1 or not 0 <= size <= 100:
        raise Refusal(400, "bad_parameter", "page" if page < 1 else "pagesize")
    if page > 25 and "key" not in query:
        raise Refusal(403, "access_denied", "page above 25 requires access token or app key")
    return slice((page - 1) * size, page * size), page * size < count


def _number(query: dict[str, str], name: str, default: int) -> int:
    try:
        return int(query.get(name, default))
    except ValueError:
        raise Refusal(400, "bad_parameter", name) from None


def _ids(text: str) -> set[int]:
    if not re.fullmatch(r"[0-9]+(;[0-9]+){0,99}", text):
        raise Refusal(400, "bad_parameter", "ids")
    return set(map(int, text.split(";")))
