"""Sending the outbox to metasmoke, each write at most once.

A write is marked as "sending", on disk, before its request is made, and only one process can so mark it. If
no clear answer comes, the courier looks in metasmoke for its effect, and never sends it again.
"""

import time

import structlog

from sdml.clock import DAY, HOUR, MINUTE, has_passed
from sdml.errors import SdmlError
from sdml.report import Report
from sdml.review.charcoal import giving
from sdml.review.charcoal.feedback import queue_labels, still_stands
from sdml.review.charcoal.texts import same_text
from sdml.review.desk import Desk
from sdml.sources.metasmoke import rows
from sdml.sources.metasmoke.api import Metasmoke
from sdml.sources.metasmoke.writes import TIMEOUT_SECONDS, MetasmokeWriter, WriteRefused
from sdml.sources.transport import TransportError, Unreachable
from sdml.store.credentials import Credentials, MetasmokeAccount
from sdml.store.state.charcoal import outbox
from sdml.store.state.charcoal.outbox import Write, WriteProgress

log = structlog.get_logger()
LOOK_AGAIN_SECONDS = 3
# After this, a write that is still "sending" belongs to a process that died.
LONGEST_SENDING = 2 * MINUTE
LONGEST_UNCONFIRMED = 5 * MINUTE
# By then a post may have been mended, and whoever asked has long stopped watching it.
STALE_ACT, STALE_FEEDBACK = HOUR, DAY
NO_ANSWER = "No answer came, so it is not sent again. See on the site whether your flag is there."


class Courier:
    def __init__(self, desk: Desk, timeout: float = TIMEOUT_SECONDS) -> None:
        self._state, self._settings, self._timeout = desk.storage.state, desk.settings.metasmoke, timeout
        self._credentials = Credentials(desk.settings.database)
        self._metasmoke = Metasmoke(self._settings, timeout)
        self._flag_pauses: dict[str, tuple[float, float]] = {}  # by operator: from when, and how long
        self._looked_at = 0.0

    def step(self, now: float) -> None:
        accounts = self._credentials.accounts()
        queue_labels(self._state, accounts)
        with self._state.read() as connection:
            writes = outbox.under_way(connection)
        if may_look := has_passed(LOOK_AGAIN_SECONDS, since=self._looked_at, now=now):
            self._looked_at = now
        reporting = {write.post.key for write in writes if write.action == "report"}
        failure = None
        for write in writes:
            try:
                if write.progress == "sent" and may_look:
                    self._confirm(write, accounts.get(write.who), now)
                elif write.progress == "sending" and has_passed(
                    LONGEST_SENDING, since=write.changed_at, now=now
                ):
                    self._unanswered(write)
                # A flag or feedback needs the post's row in metasmoke, which its report will make.
                elif self._is_due(write, now) and (
                    write.action == "report" or write.post.key not in reporting
                ):
                    self._send(write, accounts.get(write.who), now)
            except SdmlError as error:
                failure = error
                if write.progress == "waiting":
                    self._advance(write, "waiting", f"{error} It will be tried again.")
        if failure:
            raise failure

    def _is_due(self, write: Write, now: float) -> bool:
        since, pause = self._flag_pauses.get(write.who, (0, 0)) if write.action == "flag" else (0, 0)
        undo_window_over = has_passed(giving.UNDO_SECONDS, since=write.asked_at, now=now)
        return write.progress == "waiting" and undo_window_over and has_passed(pause, since=since, now=now)

    def _send(self, write: Write, account: MetasmokeAccount | None, now: float) -> None:
        if not account or (write.is_feedback and account.sends_labels_after is None):
            self._advance(write, "taken back", f"{write.who} has turned this off.")
        elif has_passed(STALE_FEEDBACK if write.is_feedback else STALE_ACT, since=write.asked_at, now=now):
            self._advance(write, "failed", "It could not be sent in time.")
        else:
            reports = rows.reports_on(self._metasmoke, [write.post.link or ""])
            if hindrance := self._hindrance(write, account, reports):
                self._advance(write, *hindrance)
            elif claimed := self._claim(write):
                self._post(claimed, account, reports[0].id if reports else 0, now)

    def _hindrance(
        self, write: Write, account: MetasmokeAccount, reports: list[Report]
    ) -> tuple[WriteProgress, str] | None:
        if write.action == "report":
            return ("needless", "It has been reported meanwhile.") if reports else None
        if not reports:
            return "needless" if write.is_feedback else "failed", "The post has not been reported."
        if write.is_feedback and not same_text(write.post, reports[0].post):
            return "needless", "metasmoke has another text of the post than the one that was labelled."
        if write.is_feedback and self._has_feedback(write, account, reports[0]):
            return "needless", "metasmoke has that feedback already."
        return None

    def _claim(self, write: Write) -> Write | None:
        with self._state.write() as connection:
            if write.is_feedback and not still_stands(connection, write):
                outbox.advance(connection, write, "taken back", "The label has changed.", time.time())
                return None
            return outbox.advance(connection, write, "sending", "", time.time())

    def _post(self, write: Write, account: MetasmokeAccount, report_id: int, now: float) -> None:
        writer = MetasmokeWriter(self._settings, account.token, self._timeout)
        try:
            if write.action == "report":
                writer.report(write.post.link or "")
            elif write.action == "flag":
                backoff = writer.flag(report_id)
                self._flag_pauses[write.who] = max(now, time.time()), backoff
            else:
                writer.feedback(report_id, write.action)
        except WriteRefused as error:
            self._advance(write, "failed", str(error))
        except Unreachable:
            self._advance(write, "waiting")
            raise
        except TransportError:
            self._unanswered(write)
        else:
            self._advance(write, "sent" if write.action == "report" else "arrived")

    def _unanswered(self, write: Write) -> None:
        if write.action == "flag":
            self._advance(write, "unknown", NO_ANSWER)
        else:
            self._advance(write, "sent", "No answer came, so sdml is looking for it in metasmoke.")

    def _confirm(self, write: Write, account: MetasmokeAccount | None, now: float) -> None:
        reports = rows.reports_on(self._metasmoke, [write.post.link or ""])
        if reports and (
            write.action == "report" or (account and self._has_feedback(write, account, reports[0]))
        ):
            self._advance(write, "arrived")
        elif has_passed(LONGEST_UNCONFIRMED, since=write.changed_at, now=now):
            cause = " The post may be deleted, or SmokeDetector down." * (write.action == "report")
            self._advance(write, "failed", f"It never showed in metasmoke.{cause}")

    def _has_feedback(self, write: Write, account: MetasmokeAccount, report: Report) -> bool:
        given = rows.feedback_on(self._metasmoke, report.id)
        return any(each.user_id == account.user_id and each.type.startswith(write.action) for each in given)

    def _advance(self, write: Write, progress: WriteProgress, note: str = "") -> None:
        with self._state.write() as connection:
            moved = outbox.advance(connection, write, progress, note, time.time())
        if moved and progress not in ("waiting", "needless"):
            tell = log.warning if progress in ("failed", "unknown") else log.info
            details = {"note": note} if note else {}
            tell(f"{giving.NAMES[write.action]} {progress}", by=write.who, link=write.post.link, **details)
