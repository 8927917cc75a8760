"""The queue, single posts, and labels on them."""

from secrets import token_hex
from typing import Annotated, Any

import msgspec
from flask import Blueprint, abort, jsonify, make_response, render_template, request
from flask.typing import ResponseReturnValue

from sdml.review.desk import Wave
from sdml.review.filters import waiting
from sdml.review.seat import QueueView, Seat
from sdml.review.web.context import desk, identity, operator
from sdml.review.web.slots import slot
from sdml.review.wording import undone_words
from sdml.store.state.review import decisions, labels
from sdml.store.state.review.labels import Judgement
from sdml.text.printable import printable
from sdml.text.reading import read

routes = Blueprint("queue", __name__)
routes.add_app_template_global(slot)
SEAT_COOKIE = "sdml_seat"
Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Action = Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
Keys = Annotated[tuple[str, ...], msgspec.Meta(max_length=5000)]
_POST = f"/posts/<site>/<int(max={2**53}):id>"


class LabelRequest(msgspec.Struct):
    action: Action
    label: Judgement
    posts: Annotated[
        list[tuple[str, Number, str, Judgement | None]], msgspec.Meta(min_length=1, max_length=1000)
    ]


class UndoRequest(msgspec.Struct):
    action: Action


class QueueRequest(msgspec.Struct):
    """What a tab has open, or which entry it wants opened."""

    skipped: Keys = ()
    keep: Keys = ()
    reopen: Keys = ()  # as one entry of exactly these posts
    prefer: Keys | None = None  # the first of these that waits and is free, or else any
    back: bool = False  # the first of them even if a colleague has it open
    away: bool = False  # the tab is hidden


@routes.get("/")
def queue() -> ResponseReturnValue:
    seat, asked = _seat(), request.args.get("open", "")
    view = seat.view(keep=[asked])
    page = make_response(_render("queue/page.html", seat, view, view.next_free([asked], back=True)))
    page.set_cookie(SEAT_COOKIE, seat.name, httponly=True, samesite="Lax")
    return page


@routes.post("/live")
def live() -> str:
    """The parts of the queue's page that change."""
    seat, asked = _seat(), json_body(QueueRequest)
    view = seat.view(asked.keep or asked.reopen or (asked.prefer or ())[: asked.back], asked.skipped)
    opened = seat.exactly(asked.reopen)
    if asked.prefer is not None and not asked.away:
        opened = view.next_free(asked.prefer, back=asked.back)
    if not opened:
        seat.show(asked.keep[0] if asked.keep and not asked.away else "")
    return _render("queue/live.html", seat, view, opened)


@routes.get(_POST)
def post(site: str, id: int) -> str:
    view = _reader_view(site, id)
    return render_template("post/page.html", wave=Wave([view["item"]], []), **view)


@routes.get(f"{_POST}/reader")
def reader(site: str, id: int) -> str:
    return render_template("post/reader.html", **_reader_view(site, id))


@routes.post("/labels")
def decide() -> ResponseReturnValue:
    asked, who = json_body(LabelRequest), identity()
    seen = [decisions.Seen(*each) for each in asked.posts]
    try:
        changed = desk().decide(seen, asked.label, who=who.name, action=asked.action, trusted=who.verified)
    except decisions.AlreadyDecided as refusal:
        return jsonify(error=printable(str(refusal)), theirs=refusal.labels), 409
    except decisions.TextChanged as refusal:
        return jsonify(error=str(refusal)), 409
    return jsonify(posts=[post.key for post in changed])


@routes.post("/undo")
def undo() -> ResponseReturnValue:
    undone = desk().undo(json_body(UndoRequest).action, who=operator())
    return jsonify(posts=[post.key for post in undone.reopened], message=printable(undone_words(undone)))


def json_body[Body](shape: type[Body]) -> Body:
    # A form on another site cannot send this type.
    if not request.is_json:
        abort(415, "Send JSON.")
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        abort(400, str(error))


def _seat() -> Seat:
    wanted = waiting(request.args.get("show", ""), request.args.get("site", ""))
    return Seat(desk(), wanted, request.cookies.get(SEAT_COOKIE, "")[:32] or token_hex(8), operator())


def _render(template: str, seat: Seat, view: QueueView, opened: Wave | None) -> str:
    reading = {}
    if opened:
        lead = opened.lead
        seat.show(lead.post.key)
        reading = _reader_view(lead.post.site or "", lead.post.id or 0)
        # Reading a post brings its score up to date, and its row must say the same.
        opened.members[opened.members.index(lead)] = reading["item"]
    show, site = request.args.get("show", ""), seat.wanted.site
    return render_template(template, view=view, opened=opened, show=show, site=site, **reading)


def _reader_view(site: str, id: int) -> dict[str, Any]:
    found = desk().read(site, id)
    item, score = found or abort(404, "That post is not stored. Paste its link under Check to fetch it.")
    with desk().storage.state.read() as connection:
        history = labels.history(connection, item.post.key)
    return {"item": item, "score": score, "history": history, "contacts": sorted(read(item.post).contacts)}
