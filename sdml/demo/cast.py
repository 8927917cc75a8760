"""The demo's invented volunteers, who work in a stand-in metasmoke and a stand-in chat room."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import NamedTuple, Self

from msgspec.structs import replace

from sdml.demo.chat import ChatStandIn, ChatUser
from sdml.demo.metasmoke import MetasmokeStandIn, timestamp
from sdml.demo.metasmoke_writes import Volunteer
from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.charcoal import giving
from sdml.review.desk import Desk
from sdml.review.operators.identity import Identity, local_account
from sdml.settings import Settings
from sdml.settings.chat import ChatSettings
from sdml.settings.data import MetasmokeSettings
from sdml.store.credentials import Credentials, MetasmokeAccount
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.charcoal import outbox

OPERATOR = Identity("invented operator", "operator")
TALKER = ChatUser(900_000_002, "invented volunteer")
SECONDS_TO_JUDGE = 2
PATIENCE_SECONDS = 30


class Scene(NamedTuple):
    feedback: Sequence[str] = ()  # SmokeDetector reports the post, and a volunteer gives each of these
    reported_after: float = (
        0  # seconds from its posting; below zero, SmokeDetector saw it before the feed did
    )
    report: bool = False  # an operator reports it from sdml
    chat: Sequence[str] = ()  # replies to its flag, and commands


class _Overtaken(Exception):
    """The demo is over, or its user or their model has made a scene pointless."""


class Cast:
    """Inside a `with` block, `settings` lead to its stand-ins. The user's own account can write to them."""

    def __init__(self, settings: Settings, storage: Storage) -> None:
        self._metasmoke, self._chat = MetasmokeStandIn(), ChatStandIn()
        chat = self._chat
        self.settings = replace(
            settings,
            metasmoke=MetasmokeSettings(
                key=self._metasmoke.key, url=self._metasmoke.url, nightly_refresh=False
            ),
            chat=ChatSettings(
                room=chat.room,
                url=chat.url,
                login_url=chat.url,
                email=chat.email,
                password=chat.password,
                privileged=(TALKER.id,),
            ),
        )
        self._desk = Desk(self.settings, storage, CurrentModel(storage, settings.model))
        self._scenes: list[threading.Thread] = []
        self._over = threading.Event()
        self._serving = ExitStack()

    def __enter__(self) -> Self:
        self._serving.enter_context(self._metasmoke)
        self._serving.enter_context(self._chat)
        for number, who in enumerate((OPERATOR, local_account()), start=100):
            self._metasmoke.writes.approve(volunteer := Volunteer(number, who.name))
            account = MetasmokeAccount(token=volunteer.token, user_id=number, username=who.name)
            Credentials(self.settings.database).connect(who.name, account)
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self.wait()
        self._serving.close()

    def enter(self, post: Post, scene: Scene | None) -> None:
        """A post is about to appear."""
        self._metasmoke.writes.reportable.append(post)
        if scene:
            self._scenes.append(threading.Thread(target=self._act, args=(post, scene), daemon=True))
            self._scenes[-1].start()

    def wait(self) -> None:
        for scene in self._scenes:
            scene.join()

    def _act(self, post: Post, scene: Scene) -> None:
        with suppress(_Overtaken, SdmlError):
            if scene.feedback:
                self._judge(post, scene)
            if scene.report:
                self._report(post)
            if scene.chat:
                self._talk(post, scene.chat)

    def _judge(self, post: Post, scene: Scene) -> None:
        reported_at = datetime.fromtimestamp(time.time() + scene.reported_after, UTC)
        self._pause(scene.reported_after)
        row = self._metasmoke.report(post, created_at=timestamp(reported_at))
        for number, type in enumerate(scene.feedback, start=1):
            self._pause(SECONDS_TO_JUDGE)
            self._metasmoke.give_feedback(row, type, Volunteer(number, f"invented volunteer {number}"))

    def _report(self, post: Post) -> None:
        def is_through() -> bool:
            with self._desk.storage.state.read() as connection:
                return all(
                    write.progress not in outbox.UNDER_WAY for write in outbox.on_post(connection, post)
                )

        site, id = post.site or "", post.id or 0
        seen = self._until(lambda: (item := self._desk.stored(site, id)) and item.stage == "full" and item)
        assert seen
        giving.ask(self._desk, OPERATOR, "report", site, id, seen.post.text_hash)
        self._until(is_through)

    def _talk(self, post: Post, texts: Sequence[str]) -> None:
        def line_with(part: str) -> int:
            return self._until(
                lambda: next((said.id for said in self._chat.bot_lines if part in said.text), 0)
            )

        flag = line_with(f"({post.link})")
        for text in texts:
            is_command = text.startswith(self.settings.chat.prefix)
            said = self._chat.say(TALKER, text if is_command else f":{flag} {text}")
            line_with(f":{said} ")

    def _until[Found](self, find: Callable[[], Found]) -> Found:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := find()):
            if time.monotonic() > deadline:
                raise _Overtaken
            self._pause(0.2)
        return found

    def _pause(self, seconds: float) -> None:
        if self._over.wait(max(seconds, 0)):
            raise _Overtaken
