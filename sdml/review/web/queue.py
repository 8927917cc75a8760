"""The queue, single posts, and verdicts on them."""

from typing import Annotated, Any, TypeVar

import msgspec
from flask import Blueprint, abort, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from sdml.review.desk import Seen, Wave
from sdml.review.filters import waiting
from sdml.review.waves import fingerprint
from sdml.review.web.context import desk, operator
from sdml.store.state import search, verdicts
from sdml.store.state.search import Item
from sdml.store.state.verdicts import Judgement

routes = Blueprint("queue", __name__)
MOST_ENTRIES = 50
Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Body = TypeVar("Body")
_POST = f"/posts/<site>/<int(max={2**53}):id>"


class Decision(msgspec.Struct):
    label: Judgement
    posts: Annotated[list[tuple[str, Number, str]], msgspec.Meta(min_length=1, max_length=1000)]


class Undoing(msgspec.Struct):
    revisions: Annotated[list[Number], msgspec.Meta(max_length=1000)]


@routes.get("/")
def queue() -> str:
    view = _queue_view()
    first = _reader_view(view["waves"][0].lead) if view["waves"] else {}
    return render_template("queue.html", **view, **first)


@routes.get("/live")
def live() -> str:
    """The parts of the queue's page that change."""
    return render_template("live.html", **_queue_view())


@routes.get(_POST)
def post(site: str, id: int) -> str:
    item = _stored(site, id)
    return render_template("post.html", wave=Wave([item], []), **_reader_view(item))


@routes.get(f"{_POST}/reader")
def reader(site: str, id: int) -> str:
    return render_template("reader.html", **_reader_view(_stored(site, id)))


@routes.post("/verdicts")
def decide() -> ResponseReturnValue:
    decision = _body(Decision)
    texts = [Seen(*seen) for seen in decision.posts]
    return jsonify(revisions=desk().decide(texts, decision.label, operator()))


@routes.post("/undo")
def undo() -> ResponseReturnValue:
    return jsonify(posts=[post.key for post in desk().undo(_body(Undoing).revisions, operator())])


def _body(shape: type[Body]) -> Body:
    # A form on another site cannot send this type.
    if not request.is_json:
        abort(415, "Send JSON.")
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        abort(400, str(error))


def _queue_view() -> dict[str, Any]:
    show, site = request.args.get("show", ""), request.args.get("site", "")
    wanted = waiting(show, site)
    waves = desk().queue(wanted)[:MOST_ENTRIES]
    with desk().storage.state.read() as connection:
        total = search.count(connection, wanted)
    return {"waves": waves, "total": total, "show": show, "site": wanted.site}


def _reader_view(item: Item) -> dict[str, Any]:
    with desk().storage.state.read() as connection:
        history = verdicts.history(connection, item.post)
    return {
        "item": item,
        "score": desk().explain(item.post, item.stage),
        "history": history,
        "contacts": sorted(fingerprint(item.post).contacts),
    }


def _stored(site: str, id: int) -> Item:
    with desk().storage.state.read() as connection:
        item = search.get(connection, site, id)
    return item or abort(404, "That post is not stored. Paste its link under Check to fetch it.")
