"""The queue, single posts, and labels on them."""

from collections import defaultdict
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from flask import Blueprint, abort, current_app, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import Environment

from sdml.review.desk import Wave
from sdml.review.filters import waiting
from sdml.review.web.context import desk, operator
from sdml.store.state import labels, search
from sdml.store.state.decisions import Seen
from sdml.store.state.labels import Judgement
from sdml.text.reading import read

routes = Blueprint("queue", __name__)
MOST_ENTRIES = 50
Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Body = TypeVar("Body")
_POST = f"/posts/<site>/<int(max={2**53}):id>"


class Decision(msgspec.Struct):
    action: str
    label: Judgement
    posts: Annotated[list[tuple[str, Number, str]], msgspec.Meta(min_length=1, max_length=1000)]


class Undoing(msgspec.Struct):
    action: str


@routes.get("/")
def queue() -> str:
    view = _queue_view()
    first = _reader_view(*Seen.of(view["waves"][0].lead.post)[:2]) if view["waves"] else {}
    return render_template("queue.html", **view, **first)


@routes.get("/live")
def live() -> str:
    """The parts of the queue's page that change."""
    return render_template("live.html", **_queue_view())


@routes.get(_POST)
def post(site: str, id: int) -> str:
    view = _reader_view(site, id)
    return render_template("post.html", wave=Wave([view["item"]], []), **view)


@routes.get(f"{_POST}/reader")
def reader(site: str, id: int) -> str:
    return render_template("reader.html", **_reader_view(site, id))


@routes.post("/verdicts")
def decide() -> ResponseReturnValue:
    decision = _body(Decision)
    texts = [Seen(*seen) for seen in decision.posts]
    return jsonify(
        posts=[
            post.key
            for post in desk().decide(
                texts, decision.label, who=operator(), action=decision.action, override=True
            )
        ]
    )


@routes.post("/undo")
def undo() -> ResponseReturnValue:
    return jsonify(posts=[post.key for post in desk().undo(_body(Undoing).action, who=operator()).reopened])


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


def _reader_view(site: str, id: int) -> dict[str, Any]:
    item, score = desk().read(site, id) or abort(
        404, "That post is not stored. Paste its link under Check to fetch it."
    )
    with desk().storage.state.read() as connection:
        history = labels.history(connection, item.post.key)
    return {"item": item, "score": score, "history": history, "contacts": sorted(read(item.post).contacts)}


@routes.app_template_global()
def slot(name: str) -> list[str]:
    """The templates that other parts of sdml have put in `templates/slots/NAME/`, for a page to include."""
    return _slots(current_app.jinja_env)[name]


@cache
def _slots(templates: Environment) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for path in templates.list_templates(filter_func=lambda path: path.startswith("slots/")):
        found[path.split("/")[1]].append(path)
    return found
