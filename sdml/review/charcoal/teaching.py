"""Turning Charcoal's feedback into labels, which an operator's own outrank."""

import time

import structlog
from msgspec.structs import replace
lazy from sqlalchemy import Connection

from sdml.clock import has_passed
from sdml.errors import SdmlError
from sdml.post import Post
from sdml.report import Consensus, blacklists, consensus
from sdml.review.charcoal.texts import same_text
from sdml.sources.metasmoke import rows
from sdml.sources.metasmoke.api import Metasmoke, MetasmokeUnavailable
from sdml.store.database import Database
from sdml.store.state.charcoal import heard, reported
from sdml.store.state.charcoal.heard import HeardReport
from sdml.store.state.posts import search
from sdml.store.state.review import labels
from sdml.store.state.review.labels import Judgement

log = structlog.get_logger()
WHO = "Charcoal"
# metasmoke announces a change before it commits it, and a report's flags apart from its feedback.
SETTLE_SECONDS = 0.7
LABELS: dict[Consensus | None, Judgement] = {"spam": "spam", "ham": "ham", "vandalism": "other"}


def teach(state: Database, now: float) -> None:
    """Learn from each report that has changed, unless it takes a question to metasmoke."""
    for each, types in _due(state, now):
        if not _may_be_vandalism(each, types):
            _settle(state, each, types)


def ask_and_teach(state: Database, metasmoke: Metasmoke, now: float) -> None:
    """Learn from one of the others. It is a step of its own, so that a slow API holds up only these."""
    for each, types in _due(state, now):
        if _may_be_vandalism(each, types):
            try:
                types += (feedback.type for feedback in rows.feedback_on(metasmoke, each.report.id))
            except SdmlError as error:
                # What the websocket told must do if it is enough, or if asking again would not help.
                if isinstance(error, MetasmokeUnavailable) and not {"tp", "tp-"} & {*types}:
                    raise
            _settle(state, each, types)
            return


def show(connection: Connection, post: Post, now: float) -> None:
    """Mark a stored post with what is known of its reports."""
    stored = search.get(connection, post.site or "", post.id or 0)
    if not stored:
        return
    reports = heard.on_post(connection, post)
    ruling = _ruling(reports)
    reported.record(connection, {stored.seq: bool(reports)}, now, ruling and ruling.consensus)
    # A post that was cleared may since have been edited into spam.
    cleared = ruling and ruling.consensus != "spam"
    if ruling and cleared and stored.stage == "full" and not same_text(stored.post, ruling.report.post):
        reported.reopen(connection, stored.seq)


def _due(state: Database, now: float) -> list[tuple[HeardReport, list[str]]]:
    with state.read() as connection:
        ripe = [
            each for each in heard.due(connection) if has_passed(SETTLE_SECONDS, since=each.heard_at, now=now)
        ]
        return [(each, heard.feedback_types(connection, each.report.id)) for each in ripe]


def _may_be_vandalism(each: HeardReport, types: list[str]) -> bool:
    return each.report.post.label == "spam" and not blacklists(types)


def _ruling(reports: list[HeardReport]) -> HeardReport | None:
    """A post that was edited can be reported again. The newest report that has feedback stands."""
    return next((each for each in reports if each.consensus), None)


def _settle(state: Database, each: HeardReport, types: list[str]) -> None:
    outcome = consensus(each.report, types)
    with state.write() as connection:
        if not heard.settle(connection, each, outcome):
            return
        ruling = _ruling(heard.on_post(connection, each.report.post))
        post = replace((ruling or each).report.post, label=None)
        stored = search.get(connection, post.site or "", post.id or 0)
        # sdml's own copy knows more: the thread, and the author's account on the network.
        judged = stored.post if stored and stored.stage == "full" and same_text(stored.post, post) else post
        label = LABELS.get(ruling.consensus) if ruling else None
        last = labels.latest(connection, post.key, "charcoal")
        if not (last and last.label == label and same_text(last.post, post)):
            labels.record(connection, judged, label, who=WHO, source="charcoal")
        show(connection, post, time.time())
    if outcome != each.consensus:
        log.info("Charcoal's feedback", link=post.link, says=outcome or "nothing")
