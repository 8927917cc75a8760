"""Reading and writing in one chat room."""

import re
from collections import deque
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from sdml.errors import SdmlError
from sdml.sources.chat.account import ChatAccount
from sdml.sources.frames import JsonSocket
from sdml.sources.transport import Download, TransportError

POSTED, EDITED = 1, 2
# Chat sends an empty frame several times a minute.
LONGEST_SILENCE = 45
MOST_REPLAYED = 500
_Id = Annotated[int, msgspec.Meta(gt=-(2**53), lt=2**53)]


class Throttled(SdmlError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Chat asks for a pause of {seconds} s.")
        self.seconds = seconds


class ChatMessage(msgspec.Struct, frozen=True, kw_only=True):
    """A message as it was posted or edited. `content` is HTML, and hostile."""

    event_type: int
    event_id: _Id = msgspec.field(name="id", default=0)
    id: _Id = msgspec.field(name="message_id")
    user_id: _Id
    user_name: str = ""
    content: str
    parent_id: _Id | None = None
    show_parent: bool = False

    @property
    def answers(self) -> int | None:
        """The message that this one replies to. A bare mention has a parent too, which chat only guessed."""
        return self.parent_id if self.show_parent else None


class _Joined(msgspec.Struct):
    time: _Id
    events: list[Any] = []


class _RoomEvents(msgspec.Struct):
    events: list[Any] = msgspec.field(name="e", default=[])
    cursor: _Id | None = msgspec.field(name="t", default=None)


class _Address(msgspec.Struct):
    url: Annotated[str, msgspec.Meta(pattern="^wss?://")]


class _Sent(msgspec.Struct):
    id: _Id | None


class _User(msgspec.Struct):
    id: int
    is_moderator: bool | None = None


class _Users(msgspec.Struct):
    users: list[_User]


class Room:
    """Raises `SignInRefused`, `Throttled` or `TransportError`, and leaves retries to its caller."""

    def __init__(self, account: ChatAccount, longest_silence: float = LONGEST_SILENCE) -> None:
        self.account = account
        self._number = account.settings.room
        self._longest_silence = longest_silence
        self._socket: JsonSocket | None = None
        self._cursor: int | None = None
        self._given: deque[ChatMessage] = deque(maxlen=MOST_REPLAYED)

    def connect(self) -> None:
        """Join, or return to where the last connection ended."""
        if self._cursor is None:
            self._cursor = self._join().time
        address = self._post("/ws-auth", _Address, roomid=self._number).url
        self._socket = JsonSocket(
            "Chat's websocket",
            f"{address}{'&' if '?' in address else '?'}l={self._cursor}",
            longest_silence=self._longest_silence,
            origin=self.account.settings.url.rstrip("/"),
        )

    def receive(self) -> list[ChatMessage]:
        """The messages of the next frame, if one comes within a moment. Each is given once."""
        if not self._socket:
            self.connect()
        assert self._socket
        try:
            frame = self._socket.receive()
        except TransportError:
            self.close()
            raise
        try:
            news = msgspec.convert(frame[f"r{self._number}"], _RoomEvents)
        except TypeError, KeyError, msgspec.ValidationError:
            return []
        self._cursor = news.cursor or self._cursor
        messages = [message for message in _messages(news.events) if message not in self._given]
        self._given += messages
        return messages

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def send(self, text: str) -> int | None:
        """Post a message, and return its id.

        Chat drops a repeat of the account's last message, so sending again after a lost reply is safe.
        """
        if sent := self._post(f"/chats/{self._number}/messages/new", _Sent, text=text).id:
            return sent
        own_id = self.account.session().user_id
        return max(
            (each.id for each in _messages(self._join().events) if each.user_id == own_id), default=None
        )

    def source(self, message_id: int) -> str:
        """A message as it was typed. Its HTML has lost the characters that Markdown uses."""
        return self._checked(self.account.request(f"/message/{message_id}", params={"plain": "true"})).text

    def is_moderator(self, user_id: int) -> bool:
        users = self._post("/user/info", _Users, ids=user_id, roomId=self._number).users
        return any(user.id == user_id and user.is_moderator for user in users)

    def _join(self) -> _Joined:
        return self._post(f"/chats/{self._number}/events", _Joined, since=0, mode="Messages", msgCount=100)

    def _post[Shape](self, path: str, shape: type[Shape], **form: object) -> Shape:
        form["fkey"] = self.account.session().fkey
        reply = self._checked(self.account.request(path, "POST", data=form))
        try:
            return msgspec.json.decode(reply.content, type=shape)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            self.account.doubt_session()
            raise TransportError("Chat sent an unreadable reply.") from None

    def _checked(self, reply: Download) -> Download:
        if reply.status == 409 and (pause := re.search(r"again in ([0-9]{1,5}) second", reply.text)):
            raise Throttled(int(pause[1]))
        if reply.status != 200:
            self.account.doubt_session()
            raise TransportError(
                f"Chat refused a request (HTTP {reply.status}). If this lasts, check that the account may "
                f"talk in room {self._number}."
            )
        return reply


def _messages(events: list[Any]) -> list[ChatMessage]:
    """A mention or a reply comes as a second event beside its message, and so is left out."""
    messages = []
    for event in events:
        with suppress(msgspec.ValidationError):
            messages.append(msgspec.convert(event, ChatMessage))
    return [message for message in messages if message.event_type in (POSTED, EDITED)]
