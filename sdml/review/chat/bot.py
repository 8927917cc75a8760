"""The chat bot: one worker listens to the room, and one speaks in it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

import structlog

from sdml.clock import DAY, MINUTE, has_passed
from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.alerts.herald import Herald
from sdml.review.chat import commands, lines, parsing
from sdml.review.chat.commands import Response
from sdml.review.desk import Desk, Wave
from sdml.sources.chat.account import ChatAccount, SignInRefused
from sdml.sources.chat.room import ChatMessage, Room, Throttled
from sdml.store import notes
from sdml.store.credentials import Credentials
from sdml.store.database import StorageError
from sdml.store.state.charcoal import transcript
from sdml.store.state.charcoal.transcript import ChatLine
from sdml.text.printable import printable
from sdml.workers import Worker

log = structlog.get_logger()
STOPPED = "chat stopped"
HELD = "chat answers held"
STEP_SECONDS = 0.5
LONGEST_RETRY = 2 * MINUTE
# A flood of commands cannot keep the bot talking for long, nor a line that chat never takes keep it silent.
MOST_UNSAID = 20
STALE_SECONDS = 10 * MINUTE
NOT_PRIVILEGED = "Only moderators and privileged users may do that. sdml's operator can add your id, {id}."


class Unsaid(NamedTuple):
    text: str
    posts: tuple[Post, ...]
    since: float  # on the monotonic clock
    wave: Wave | None = None  # what it announces, unless it is an answer


class Held(NamedTuple):
    """The answers that were unsaid at a stop. Flags need no keeping, since they stay due until said."""

    room: str
    at: float
    answers: list[tuple[str, tuple[Post, ...]]]


class ChatBot:
    def __init__(self, desk: Desk, room: Room) -> None:
        self._desk, self._state, self._settings, self._room = (
            desk,
            desk.storage.state,
            desk.settings.chat,
            room,
        )
        self._address = f"{self._settings.url.rstrip('/')}/rooms/{self._settings.room}"
        self._herald = Herald(
            desk,
            self._address,
            time.time(),
            min_probability=self._settings.min_probability,
            max_per_hour=self._settings.max_per_hour,
        )
        self._unsaid: deque[Unsaid] = deque(self._take_held())
        self._in_doubt: Unsaid | None = None
        # Held from posting a line until its id is stored, so that even the quickest reply finds it.
        self._posting = threading.Lock()
        self._stopping = threading.Lock()
        self._stopped = False
        self._note_stop("")

    def workers(self) -> list[Worker]:
        return [
            Worker("listening to chat", partial(self._step, self._listen), 0, LONGEST_RETRY),
            Worker("speaking in chat", partial(self._step, self._speak), STEP_SECONDS, LONGEST_RETRY),
        ]

    def close(self) -> None:
        self._stopped = True
        self._room.close()
        if answers := [(line.text, line.posts) for line in self._unsaid.copy() if not line.wave]:
            with suppress(StorageError), self._state.write() as connection:
                notes.write(connection, HELD, Held(self._address, time.time(), answers))

    def _take_held(self) -> list[Unsaid]:
        with self._state.write() as connection:
            held = notes.read(connection, HELD, Held)
            notes.write(connection, HELD, Held(self._address, 0, []))
        if (
            not held
            or held.room != self._address
            or has_passed(STALE_SECONDS, since=held.at, now=time.time())
        ):
            return []
        return [Unsaid(text, posts, time.monotonic()) for text, posts in held.answers]

    def _step(self, work: Callable[[], None]) -> float | None:
        try:
            if not self._stopped:
                work()
        except Throttled as throttled:
            return throttled.seconds
        except SignInRefused as refusal:
            with self._stopping:
                if not self._stopped:
                    self.close()
                    log.error("chat has stopped", cause=str(refusal))
                    self._note_stop(str(refusal))
        except SdmlError:
            if not self._stopped:
                raise
        return DAY if self._stopped else None

    def _note_stop(self, cause: str) -> None:
        with self._state.write() as connection:
            notes.write(connection, STOPPED, cause)

    def _speak(self) -> None:
        """Say one line. It stays first until chat has taken it, which lets chat drop it if it is a repeat."""
        self._room.account.session()
        if not self._unsaid and (wave := self._herald.due(time.time())):
            text, shown = lines.flag_line(wave)
            self._unsaid.append(Unsaid(text, tuple(shown), time.monotonic(), wave))
        while self._unsaid and time.monotonic() - self._unsaid[0].since > STALE_SECONDS:
            log.warning("a chat line could not be posted in time", text=self._unsaid[0].text)
            self._finish_line()
        if self._unsaid:
            text, posts, *_ = self._unsaid[0]
            with self._posting:
                self._in_doubt = self._unsaid[0]
                message_id = self._room.send(text)
                self._in_doubt = None
                self._finish_line()
                self._record(ChatLine(message_id, "", text, time.time(), posts))

    def _finish_line(self) -> None:
        if wave := self._unsaid.popleft().wave:
            self._herald.note_told(wave, time.time())

    def _listen(self) -> None:
        own_id = self._room.account.session().user_id
        for message in self._room.receive():
            if message.user_id == own_id:
                continue
            try:
                response = self._respond(message)
            except SdmlError as error:
                response = Response(lines.refusal(error))
            if response and len(self._unsaid) < MOST_UNSAID:
                text = lines.fit(f":{message.id} {response.text}")
                self._unsaid.append(Unsaid(text, response.posts, time.monotonic()))

    def _respond(self, message: ChatMessage) -> Response | None:
        text, who = (
            parsing.plain(message.content),
            f"{printable(message.user_name)[:40]} (chat {message.user_id})",
        )
        reply, command = parsing.reply_word(text), parsing.command(text, self._settings.prefix)
        posts = self._posts_of(message.answers) if reply and message.answers else ()
        asked = reply.word if reply and posts else command and command.name
        # Someone who only talks about sdml is not answered.
        if not asked or (not posts and asked not in commands.NAMES):
            return None
        self._record(ChatLine(message.id, who, printable(text)[: lines.LONGEST_LINE], time.time()))
        if asked not in commands.OPEN_TO_ALL and not self._is_privileged(message.user_id):
            return Response(NOT_PRIVILEGED.format(id=message.user_id))
        if reply and posts:
            return commands.answer_reply(self._desk, reply, posts, who)
        if command and command.argument:
            command = parsing.command(self._room.source(message.id), self._settings.prefix)
        # If it has been edited into another command since, the edit's own event follows.
        return (
            commands.answer_command(self._desk, command, who) if command and command.name == asked else None
        )

    def _is_privileged(self, user_id: int) -> bool:
        return user_id in self._settings.privileged or self._room.is_moderator(user_id)

    def _posts_of(self, message_id: int) -> tuple[Post, ...]:
        with self._posting, self._state.read() as connection:
            line = transcript.own_line(connection, self._address, message_id)
            in_doubt = self._in_doubt
        # Chat may have taken a line although its answer, with the line's id, was lost.
        if not line and in_doubt and self._room.source(message_id) == in_doubt.text:
            return in_doubt.posts
        return line.posts if line else ()

    def _record(self, line: ChatLine) -> None:
        log.info("chat", who=line.who or "sdml", says=line.text)
        with self._state.write() as connection:
            transcript.record(connection, self._address, line)


@contextmanager
def chat_workers(desk: Desk) -> Iterator[list[Worker]]:
    settings = desk.settings.chat
    if not settings.room:
        yield []
        return
    credentials = Credentials(desk.settings.database)
    account = ChatAccount(
        settings, credentials.cookies(settings), partial(credentials.keep_cookies, settings)
    )
    with closing(ChatBot(desk, Room(account))) as bot:
        yield bot.workers()
