"""The routes under /api/v1."""

import json
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated

import msgspec
from flask import Blueprint, Response, abort, request

from sdml.review import listing
from sdml.review.filters import read_filter
from sdml.review.web.api import shapes
from sdml.review.web.api.openapi import description
from sdml.review.web.context import desk, identity
from sdml.review.wording import iso_time
from sdml.scoring.detector import as_posts, scores
from sdml.scoring.results import as_record

routes = Blueprint("api", __name__, url_prefix="/api/v1")
# Threads share one core, so large requests at once would finish no sooner, and would each hold their clues.
LARGE_BYTES = 100_000
_ONE_LARGE_REQUEST = threading.Lock()
# The time and the number of the last flag that was given out. Unlike an offset, it holds as new flags arrive.
_Cursor = tuple[float, Annotated[int, msgspec.Meta(ge=0, le=2**53)]]


@routes.post("/score")
def score() -> Response:
    explain = _query(shapes.ScoreQuery).explain
    request.max_content_length = shapes.MOST_BYTES
    with _ONE_LARGE_REQUEST if (request.content_length or 0) > LARGE_BYTES else nullcontext():
        return _scored(_body(), explain)


def _scored(body: object, explain: bool) -> Response:
    values = body if isinstance(body, list) else [body]
    if len(values) > shapes.MOST_POSTS:
        abort(413, f"A request may have at most {shapes.MOST_POSTS:,} posts.")
    posts = list(as_posts(values))
    scored = zip(posts, scores(desk().model.get(), posts, explain), strict=True)
    records = [as_record(post, score, explain) for post, score in scored]
    return _reply(records if isinstance(body, list) else records[0])


@routes.get("/flags")
def flags() -> Response:
    asked = msgspec.structs.asdict(_query(shapes.FlagsQuery))
    if asked["unreported"] and not desk().settings.metasmoke.key:
        abort(400, "Only metasmoke knows what SmokeDetector reported. Set metasmoke.key.")
    limit, before = asked.pop("limit"), _read_cursor(asked.pop("cursor"))
    standings = ("spam", *(name for name in ("unsure", "withdrawn", "missed") if asked.pop(name)))
    wanted = replace(read_filter(standings, **asked), before=before)
    found = list(listing.stored(desk().storage.state, wanted, limit + 1))
    items, cursor = found[:limit], None
    if len(found) > limit:
        cursor = urlsafe_b64encode(msgspec.json.encode((items[-1].at, items[-1].seq))).decode().rstrip("=")
    return _reply({"items": [listing.record(item) for item in items], "next": cursor})


@routes.post("/labels")
def label() -> Response:
    # A form on another site cannot send this type.
    if not request.is_json:
        abort(415, "Send 'Content-Type: application/json'.")
    asked, who = _checked(_body(), shapes.NewLabel), identity()
    item, failure = desk().look_up(asked.link, afresh=asked.refetch)
    if failure and asked.refetch:
        raise failure
    post, judgement = item.post, None if asked.label == "none" else asked.label
    stored = desk().label(post, judgement, who=who.name, trusted=who.verified, override=asked.override).stored
    return _reply(
        {
            "site": post.site,
            "id": post.id,
            "link": post.link,
            "label": stored and stored.label,
            "who": stored and stored.who,
            "at": stored and iso_time(stored.at),
        }
    )


@routes.get("/openapi.json")
def describe() -> Response:
    return _reply(description())


def _query[Shape](shape: type[Shape]) -> Shape:
    for name, values in request.args.lists():
        if len(values) > 1:
            abort(400, f"Give `{name[:40]}` only once.")
    return _checked(request.args.to_dict(), shape, strict=False)


def _body() -> object:
    try:
        # Unlike msgspec, it takes a byte-order mark and half of a cut emoji, as the reader of files does.
        return json.loads(request.get_data(), strict=False)
    except RecursionError:
        abort(400, "The body is nested too deeply.")
    except ValueError as error:
        abort(400, f"The body is not valid JSON: {error}.")


def _checked[Shape](value: object, shape: type[Shape], strict: bool = True) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=strict)
    except (msgspec.ValidationError, UnicodeError) as error:
        abort(400, f"{str(error).replace('`$.', '`')[:200]}. /api/v1/openapi.json describes this route.")


def _read_cursor(cursor: str) -> tuple[float, int] | None:
    try:
        return msgspec.json.decode(urlsafe_b64decode(f"{cursor}=="), type=_Cursor) if cursor else None
    except ValueError, msgspec.DecodeError:
        abort(400, "`cursor` must be the `next` of an earlier reply.")


def _reply(value: object) -> Response:
    return Response(msgspec.json.encode(value), mimetype="application/json")
