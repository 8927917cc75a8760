"""Reporting and flagging from the page, and the page that shows the work with Charcoal and in chat."""

import time

import msgspec
from flask import Blueprint, jsonify, render_template
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from sdml.clock import duration
from sdml.review.charcoal import comparison, giving
from sdml.review.charcoal.following import HEARD_UNTIL
from sdml.review.chat.bot import STOPPED
from sdml.review.chat.lines import pieces
from sdml.review.web.context import desk, identity
from sdml.review.web.queue import Number, json_body
from sdml.store import notes
from sdml.store.state.charcoal import heard, outbox, reported, transcript
from sdml.store.state.charcoal.outbox import Write
from sdml.store.state.posts.search import ScannedPost

routes = Blueprint("charcoal", __name__, url_prefix="/charcoal")
MOST_SHOWN = 30
MOST_IN_STRIP = 3


class Asking(msgspec.Struct):
    act: giving.Act
    site: str
    id: Number
    text_hash: str


class TakingBack(msgspec.Struct):
    id: Number


@routes.get("")
def page() -> str:
    with desk().storage.state.read() as connection:
        return render_template(
            "charcoal/page.html",
            settings=desk().settings,
            heard_until=notes.read(connection, HEARD_UNTIL, float),
            chat_stopped=notes.read(connection, STOPPED, str),
            reports=heard.newest(connection, MOST_SHOWN),
            writes=outbox.newest(connection, MOST_SHOWN),
            pieces=pieces,
            lines=transcript.newest(connection, MOST_SHOWN)[::-1],
        )


@routes.get("/outbox")
def own_writes() -> ResponseReturnValue:
    """What the strip above the keys shows."""
    with desk().storage.state.read() as connection:
        writes, now = outbox.newest(connection, MOST_SHOWN, identity().name), time.time()
    return jsonify(
        writes=[
            {"id": write.id, "progress": write.progress, "words": giving.describe(write, now)}
            for write in giving.worth_showing(writes, now)[:MOST_IN_STRIP]
        ]
    )


@routes.post("/outbox")
def ask() -> ResponseReturnValue:
    asked = json_body(Asking)
    write = giving.ask(desk(), identity(), asked.act, asked.site, asked.id, asked.text_hash)
    return jsonify(id=write.id, progress=write.progress, words=giving.describe(write, time.time()))


@routes.post("/outbox/take-back")
def take_back() -> ResponseReturnValue:
    write = giving.take_back(desk(), identity(), json_body(TakingBack).id)
    return jsonify(id=write.id, progress=write.progress, words=giving.describe(write, time.time()))


@routes.app_template_global()
def writes_on(item: ScannedPost) -> list[Write]:
    with desk().storage.state.read() as connection:
        return [write for write in outbox.on_post(connection, item.post) if write.progress != "needless"]


@routes.app_template_global()
def is_disputed(item: ScannedPost) -> bool:
    with desk().storage.state.read() as connection:
        return reported.consensus_on(connection, item.seq) == "conflict"


@routes.app_template_global()
def may_write() -> bool:
    return giving.may_write(desk(), identity())


@routes.app_template_global()
def beside_smokedetector(since: float) -> comparison.Comparison:
    return comparison.compare(desk(), since)


@routes.record_once
def _lend_wording(setup: BlueprintSetupState) -> None:
    setup.app.jinja_env.globals.update(giving=giving, duration=duration, median_lead=comparison.median_lead)
