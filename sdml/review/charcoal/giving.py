"""A person's request to write to metasmoke, on the page or in a terminal. The courier sends it."""

import math
import time
from typing import Literal

from sdml.clock import MINUTE, has_passed
from sdml.errors import SdmlError
from sdml.review.desk import Desk
from sdml.review.operators.identity import Identity
from sdml.store.credentials import Credentials, MetasmokeAccount
from sdml.store.state.charcoal import outbox
from sdml.store.state.charcoal.outbox import Write, WriteAction
from sdml.store.state.posts import scanned, search

UNDO_SECONDS = 10
REPORT_WARNING = "SmokeDetector will report it in your name, and blacklist its author."
NAMES: dict[WriteAction, str] = {
    "report": "report",
    "flag": "spam flag",
    "tp": "feedback (spam)",
    "fp": "feedback (not spam)",
}
_PROGRESS = {"sent": "sent, not yet confirmed", "needless": "not sent"}
Act = Literal["report", "flag"]


def account_of(desk: Desk, who: Identity) -> MetasmokeAccount:
    """The account in whose name this person may write. Raises `SdmlError` if there is none."""
    if not desk.settings.metasmoke.key:
        raise SdmlError("Writing to metasmoke needs metasmoke.key in the settings.")
    if not who.verified:
        raise SdmlError(
            "Only a named operator can write to metasmoke, since anyone can type a name. "
            "'sdml operators add NAME' makes one."
        )
    if not (account := Credentials(desk.settings.database).accounts().get(who.name)):
        raise SdmlError(f"{who.name} has no write token. 'sdml connect metasmoke' gets one.")
    return account


def may_write(desk: Desk, who: Identity) -> bool:
    try:
        return bool(account_of(desk, who))
    except SdmlError:
        return False


def ask(desk: Desk, who: Identity, act: Act, site: str, id: int, text_hash: str) -> Write:
    """Put a report or a flag in the outbox, for the post that was on screen. Asking again adds nothing."""
    account_of(desk, who)
    with desk.storage.state.write() as connection:
        item, row = search.get(connection, site, id), scanned.get(connection, site, id)
        if not (item and row and text_hash in (row.text_hash, row.preview_hash)):
            raise SdmlError("The text changed while you were reading, so nothing was sent. Read it again.")
        standing = [write for write in outbox.on_post(connection, item.post) if write.stands]
        report = next((write for write in standing if write.action == "report"), None)
        if own := next((write for write in standing if (write.who, write.action) == (who.name, act)), None):
            return own
        if item.deleted:
            raise SdmlError("That post is deleted already.")
        if act == "report" and (report or item.reported):
            raise SdmlError(f"{report.who if report else 'SmokeDetector'} has reported it already.")
        if act == "flag" and item.reported is False and not report:
            raise SdmlError("metasmoke can flag only a post that was reported. Report it first.")
        return outbox.add(connection, who.name, act, item.post, time.time())


def take_back(desk: Desk, who: Identity, write_id: int | None = None) -> Write:
    """Stop one of this person's reports or flags, by default their last, if it has not gone out."""
    account_of(desk, who)
    with desk.storage.state.write() as connection:
        waiting = [each for each in outbox.under_way(connection) if each.progress == "waiting"]
        acts = (each for each in waiting if each.who == who.name and not each.is_feedback)
        own = [each for each in acts if write_id in (None, each.id)]
        if own and (stopped := outbox.advance(connection, own[-1], "taken back", "", time.time())):
            return stopped
    raise SdmlError("Nothing of yours is waiting. What has gone out cannot be taken back from here.")


def progress_words(write: Write) -> str:
    return _PROGRESS.get(write.progress, write.progress)


def describe(write: Write, now: float) -> str:
    left = write.asked_at + UNDO_SECONDS - now
    counting_down = write.progress == "waiting" and 0 < left <= UNDO_SECONDS
    progress = f"goes out in {math.ceil(left)} s" if counting_down else progress_words(write)
    return f"Your {NAMES[write.action]} on {write.post.key}: {progress}. {write.note}".strip()


def worth_showing(writes: list[Write], now: float) -> list[Write]:
    """Those to keep before an operator's eyes. Feedback is routine, and shows only when it fails."""
    return [
        write
        for write in writes
        if (not write.is_feedback or write.progress == "failed")
        and (
            write.progress in outbox.UNDER_WAY
            or not has_passed(_shown_for(write), since=write.changed_at, now=now)
        )
    ]


def _shown_for(write: Write) -> float:
    return MINUTE if write.progress in ("failed", "unknown") else MINUTE / 4
