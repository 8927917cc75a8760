"""A stand-in metasmoke on loopback, as strict as the real one: keys, filters, paging and errors."""

import json
import threading
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from sdml.post import Post

Row = dict[str, Any]
# None lets one reply through unspoiled.
Fault = Literal["html", "truncate", "hang", "default columns"] | None

DEFAULT_COLUMNS = ("id", "title", "link", "site_id", "user_link", "username", "user_reputation")
ERROR_PAGE = "<html><h1>We're sorry, but something went wrong.</h1></html>"


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


class MetasmokeStandIn:
    """Serves at `url` inside a `with` block."""

    def __init__(self, key: str = "stand-in-key") -> None:
        self.key = key
        self.rows: dict[int, Row] = {}
        self.requests: list[dict[str, str]] = []  # each one's query
        self.faults: deque[Fault] = deque()  # one for each of the next replies
        self.closing = threading.Event()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def report(self, post: Post, **columns: Any) -> Row:
        """Report a post now, with feedback that matches its label. `columns` override the row's."""
        now = timestamp(datetime.now(UTC))
        row: Row = {
            "id": max(self.rows, default=0) + 1,
            "title": post.title,
            "body": post.body,
            "link": post.link and post.link.removeprefix("https:"),
            "post_creation_date": post.created_at and timestamp(post.created_at),
            "created_at": now,
            "updated_at": now,
            "site_id": 1,
            "user_link": post.author_id and f"//{post.site}/u/{post.author_id}",
            "username": post.author,
            "user_reputation": post.reputation,
            "stack_exchange_user_id": 1,
            "why": "Invented reason",
            "is_tp": post.label == "spam",
            "is_fp": post.label == "ham",
            "is_naa": False,
        } | columns
        self.rows[row["id"]] = row
        return row

    def answer(self, path: str, query: dict[str, str], fault: Fault) -> tuple[int, Row | str]:
        self.requests.append(query)
        if query.get("key") != self.key:
            return 403, {"name": "missing_key", "detail": "No key was provided or the key is invalid."}
        # Other filters are masks over a list of columns that changes with each release.
        if fault == "html" or query.get("filter", "") not in ("", "F"):
            return 500, ERROR_PAGE
        try:
            rows = self._select(path, query)
            page, size = max(int(query.get("page", 1)), 1), min(int(query.get("per_page", 10)), 100)
        except (KeyError, ValueError):
            return 400, {"error": "a parameter is missing or invalid"}
        if rows is None:
            return 404, ERROR_PAGE
        items = rows[(page - 1) * size : page * size]
        if "filter" not in query or fault == "default columns":
            items = [{name: row[name] for name in DEFAULT_COLUMNS} for row in items]
        return 200, {"items": items, "has_more": page * size < len(rows)}

    def _select(self, path: str, query: dict[str, str]) -> list[Row] | None:
        rows = [row for _, row in sorted(self.rows.items(), reverse=True)]
        match path:
            case "/api/v2.0/posts":
                return rows
            case "/api/v2.0/posts/urls":
                links = query["urls"].split(",")
                return [row for row in rows if row["link"] in links]
            case "/api/v2.0/posts/between":
                start, end = (timestamp(datetime.fromisoformat(query[name])) for name in ("from", "to"))
                return [row for row in rows if row["created_at"] and start < row["created_at"] < end]
        return None


class _Server(ThreadingHTTPServer):
    def __init__(self, stand_in: MetasmokeStandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        stand_in, url = self.server.stand_in, urlsplit(self.path)
        fault = stand_in.faults.popleft() if stand_in.faults else None
        status, reply = stand_in.answer(url.path, dict(parse_qsl(url.query, keep_blank_values=True)), fault)
        if fault == "hang":
            stand_in.closing.wait(60)
            return
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "truncate" else content)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests carry the key, and are kept in `requests` anyway."""
