"""Hearing of metasmoke's reports and feedback: from its websocket, and from its API for what that missed."""

import threading
import time

import structlog

from sdml.clock import DAY, HOUR, MINUTE, has_passed
from sdml.errors import SdmlError
from sdml.report import Feedback, Report
from sdml.settings.data import MetasmokeSettings
from sdml.sources.metasmoke import rows
from sdml.sources.metasmoke.api import Metasmoke
from sdml.sources.metasmoke.cable import LONGEST_SILENCE, Cable
from sdml.store import notes
from sdml.store.database import Database
from sdml.store.state.charcoal import heard

log = structlog.get_logger()
HEARD_UNTIL = "metasmoke heard until"
# Clocks differ, and most feedback comes within minutes of its report.
OVERLAP = HOUR
# Anything older is left to the nightly refresh.
LONGEST_GAP = 2 * DAY


class Follower:
    """`listen` and `fill_gap` are the steps of two workers, so that a long gap holds up nothing new."""

    def __init__(
        self, state: Database, settings: MetasmokeSettings, longest_silence: float = LONGEST_SILENCE
    ) -> None:
        self._state, self._settings, self._longest_silence = state, settings, longest_silence
        self._metasmoke = Metasmoke(settings)
        self._cable: Cable | None = None
        self._closed = threading.Event()
        self._connections = self._filled = 0  # a gap is open while these differ
        self._noted = 0.0

    def listen(self) -> None:
        try:
            self._hear(self._connected().receive())
        except SdmlError:
            # Also when the database failed: what was not stored is then fetched as a gap.
            self._disconnect()
            if not self._closed.is_set():
                raise

    def fill_gap(self) -> None:
        connections, now = self._connections, time.time()
        if connections == self._filled:
            return
        with self._state.read() as connection:
            heard_until = notes.read(connection, HEARD_UNTIL, float) or now
        start = min(max(heard_until, now - LONGEST_GAP), now) - OVERLAP
        recent = rows.reports_between(self._metasmoke, start, now + OVERLAP)
        with self._state.write() as connection:
            heard.hear_answer(connection, recent, now)
        # New feedback on an older report shows only in the list of feedback.
        feedback = rows.feedback_since(self._metasmoke, start)
        older_ids = {each.report_id for each in feedback} - {report.id for report in recent}
        older = rows.reports_numbered(self._metasmoke, older_ids)
        with self._state.write() as connection:
            heard.hear_answer(connection, older, now)
            for each in reversed(feedback):
                heard.hear_feedback(connection, each, now)
            notes.write(connection, HEARD_UNTIL, now)
        self._filled = connections
        log.info("following metasmoke", caught_up_on=len(recent) + len(older))

    def close(self) -> None:
        self._closed.set()
        self._disconnect()

    def _connected(self) -> Cable:
        if not (cable := self._cable):
            cable = self._cable = Cable(self._settings, self._longest_silence)
            self._connections += 1
        return cable

    def _disconnect(self) -> None:
        cable, self._cable = self._cable, None
        if cable:
            cable.close()

    def _hear(self, event: Report | Feedback | None) -> None:
        now = time.time()
        note_is_due = self._connections == self._filled and has_passed(MINUTE, since=self._noted, now=now)
        if not (event or note_is_due):
            return
        with self._state.write(wait_for_disk=False) as connection:
            if isinstance(event, Report):
                heard.hear_report(connection, event, now)
            elif event:
                heard.hear_feedback(connection, event, now)
            if note_is_due:
                notes.write(connection, HEARD_UNTIL, now)
                self._noted = now
