"""Reporting and flagging from the terminal."""

import time
from contextlib import ExitStack
from typing import Self

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.charcoal import giving
from sdml.review.charcoal.workers import courier_worker
from sdml.review.desk import Desk
from sdml.review.operators.identity import Identity
from sdml.store.state.charcoal import outbox
from sdml.workers import running


class CharcoalKeys:
    """Inside a `with` block it also sends the outbox, since the daemon may not be running."""

    def __init__(self, desk: Desk, who: Identity) -> None:
        self._desk, self._who = desk, who
        self._asked_about: Post | None = None
        self._running = ExitStack()
        self.help = "p report,f flag,z take back" * giving.may_write(desk, who)

    def __enter__(self) -> Self:
        if self.help:
            self._running.enter_context(running([courier_worker(self._desk)]))
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def press(self, key: str, post: Post | None) -> str | None:
        """What to tell the operator, or None if the key means nothing here."""
        asked_about, self._asked_about = self._asked_about, None
        try:
            if asked_about:
                return self._ask("report", asked_about) if key == "y" else "Not reported."
            if key == "p" and post:
                giving.account_of(self._desk, self._who)
                self._asked_about = post
                return f"{giving.REPORT_WARNING} Report? y/n"
            if key == "f" and post:
                return self._ask("flag", post)
            if key == "z":
                write = giving.take_back(self._desk, self._who)
                return f"Took back your {giving.NAMES[write.action]} on {write.post.key}."
        except SdmlError as error:
            return str(error)
        return None

    def status(self) -> str:
        """How the operator's last write is doing."""
        with self._desk.storage.state.read() as connection:
            writes, now = outbox.newest(connection, 20, self._who.name) if self.help else [], time.time()
        return next((giving.describe(write, now) for write in giving.worth_showing(writes, now)), "")

    def _ask(self, act: giving.Act, post: Post) -> str:
        write = giving.ask(self._desk, self._who, act, post.site or "", post.id or 0, post.text_hash)
        # The status line follows a write that is under way, where a message would go stale.
        return "" if write.progress in outbox.UNDER_WAY else giving.describe(write, time.time())
