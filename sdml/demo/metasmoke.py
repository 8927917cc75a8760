"""A stand-in metasmoke on loopback, as strict as the real one: keys, filters, paging, events and errors."""

import json
import time
from datetime import UTC, datetime
from itertools import count
from typing import Any

from sdml.demo.loopback import ERROR_PAGE, Answer, Call, LoopbackServer, Peer
from sdml.demo.metasmoke_writes import Volunteer, Writes
from sdml.demo.network import Json
from sdml.post import Post

API = "/api/v2.0/"
DEFAULT_COLUMNS = ("id", "title", "link", "site_id", "user_link", "username", "user_reputation")
FEEDBACK_COLUMNS = ("id", "post_id", "feedback_type", "user_name")


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def _now() -> str:
    return timestamp(datetime.fromtimestamp(time.time(), UTC))


class MetasmokeStandIn(LoopbackServer):
    """Beside the usual faults it knows "default columns", a reply that ignores the filter."""

    def __init__(self, key: str = "stand-in-key", ping_seconds: float = 3) -> None:
        super().__init__(ping_seconds)
        self.key = key
        self.rows: dict[int, Json] = {}
        self.feedbacks: dict[int, Json] = {}
        self.requests: list[dict[str, str]] = []  # each one's query
        self.writes = Writes(self)
        self.subscribers: dict[Peer, str] = {}  # each one's identifier
        self._feedback_ids = count(1)

    def report(self, post: Post, **columns: Any) -> Json:
        """Report a post now, with flags that match its label. `columns` override the row's."""
        with self.lock:
            row: Json = {
                "id": max(self.rows, default=0) + 1,
                "title": post.title,
                "body": post.body,
                "link": post.link and post.link.removeprefix("https:"),
                "post_creation_date": post.created_at and timestamp(post.created_at),
                "created_at": _now(),
                "updated_at": _now(),
                "site_id": 1,
                "user_link": post.author_id and f"//{post.site}/u/{post.author_id}",
                "username": post.author,
                "user_reputation": post.reputation,
                "stack_exchange_user_id": 1,
                "why": "Invented reason",
                "is_tp": post.label == "spam",
                "is_fp": post.label == "ham",
                "is_naa": False,
                "native_id": post.id,
            } | columns
            self.rows[row["id"]] = row
            self._announce("Post", "create", row | {"native_id": None})
            self._announce("Post", "update", row)
        return row

    def give_feedback(self, row: Json, type: str | None, by: Volunteer | None = None) -> None:
        """Replace a volunteer's feedback on a report or, with no type, remove it."""
        by = by or Volunteer(1, "invented volunteer")
        with self.lock:
            for earlier in self.feedback_on(row["id"]):
                if earlier["user_id"] == by.id:
                    self._announce("Feedback", "destroy", self.feedbacks.pop(earlier["id"]))
            if type:
                given = {"id": next(self._feedback_ids), "post_id": row["id"], "feedback_type": type}
                given |= {
                    "user_id": by.id,
                    "user_name": by.name,
                    "is_invalidated": False,
                    "created_at": _now(),
                }
                self.feedbacks[given["id"]] = given
                self._announce("Feedback", "create", given)
            types = [each["feedback_type"] for each in self.feedback_on(row["id"])]
            row |= {
                f"is_{kind}": any(each.startswith(kind) for each in types) for kind in ("tp", "fp", "naa")
            }
            row["updated_at"] = _now()
            self._announce("Post", "update", row)

    def feedback_on(self, report_id: int) -> list[Json]:
        return [each for each in reversed(self.feedbacks.values()) if each["post_id"] == report_id]

    def answer(self, call: Call) -> Answer:
        self.requests.append(call.query)
        if call.path == "/oauth/token":
            return self.writes.redeem(call)
        if (call.query | call.form).get("key") != self.key:
            return Answer(
                403, {"name": "missing_key", "detail": "No key was provided or the key is invalid."}
            )
        route, query = call.path.removeprefix(API).split("/"), call.query
        if call.method == "POST":
            return self.writes.answer(route, call.query | call.form)
        # Other filters are masks over a list of columns that changes with each release.
        if query.get("filter", "") not in ("", "F"):
            return Answer(500, ERROR_PAGE)
        try:
            rows = self._select(route, query)
            page, size = max(int(query.get("page", 1)), 1), min(int(query.get("per_page", 10)), 100)
        except KeyError, ValueError:
            return Answer(400, {"error": "a parameter is missing or invalid"})
        if rows is None:
            return Answer(404, ERROR_PAGE)
        items = rows[(page - 1) * size : page * size]
        if "filter" not in query or call.fault == "default columns":
            columns = DEFAULT_COLUMNS if route[0] == "posts" else FEEDBACK_COLUMNS
            items = [{name: row[name] for name in columns} for row in items]
        return Answer(200, {"items": [dict(row) for row in items], "has_more": page * size < len(rows)})

    def _select(self, route: list[str], query: dict[str, str]) -> list[Json] | None:
        rows = [row for _, row in sorted(self.rows.items(), reverse=True)]
        match route:
            case ["posts"]:
                return rows
            case ["posts", "urls"]:
                links = query["urls"].split(",")
                return [row for row in rows if row["link"] in links]
            case ["posts", "between"]:
                start, end = (timestamp(datetime.fromisoformat(query[name])) for name in ("from", "to"))
                return [row for row in rows if row["created_at"] and start < row["created_at"] < end]
            case ["posts", "feedback"]:
                given = [each for each in self.feedbacks.values() if each["feedback_type"] == query["type"]]
                return [self.rows[id] for id in sorted((each["post_id"] for each in given), reverse=True)]
            case ["posts", ids]:
                wanted = {*map(int, ids.split(","))}
                return [row for row in rows if row["id"] in wanted]
            case ["feedbacks"]:
                return list(reversed(self.feedbacks.values()))
            case ["feedbacks", "post", id]:
                return self.feedback_on(int(id))
        return None

    def admits(self, handshake: Call) -> bool:
        return handshake.path == "/cable"

    def converse(self, peer: Peer, handshake: Call) -> None:
        peer.send({"type": "welcome"})
        for command in map(json.loads, peer):
            if command["command"] == "subscribe" and not self.silent:
                identifier = command["identifier"]
                wanted = json.loads(identifier)
                known = (wanted.get("channel"), wanted.get("key")) == ("ApiChannel", self.key)
                with self.lock:
                    peer.send(
                        {"identifier": identifier, "type": f"{'confirm' if known else 'reject'}_subscription"}
                    )
                    self.subscribers |= {peer: identifier} if known else {}
        with self.lock:
            self.subscribers.pop(peer, None)

    def heartbeat(self) -> object:
        return {"type": "ping", "message": int(time.time())}

    def _announce(self, kind: str, event: str, row: Json) -> None:
        for peer, identifier in () if self.silent else self.subscribers.items():
            for wanted in json.loads(identifier).get("events", "").split(";"):
                table, _, events = wanted.partition("#")
                if table == f"{kind.lower()}s" and event in (events or "create,update").split(","):
                    message = {"event_type": event, "event_class": kind, "object": row}
                    peer.send({"identifier": identifier, "message": message})
