"""A stand-in chat server and login page on loopback, as strict as the real ones."""

import math
import re
import time
from html import escape
from itertools import count
from secrets import token_hex
from typing import Any, NamedTuple

from sdml.demo.loopback import ERROR_PAGE, Answer, Call, LoopbackServer, Peer

LONGEST_LINE = 500


class ChatUser(NamedTuple):
    id: int
    name: str
    is_moderator: bool = False


class Said(NamedTuple):
    id: int
    user: ChatUser
    text: str


class ChatStandIn(LoopbackServer):
    """One room, and one account for the bot."""

    room, email, password = 1, "bot@invented.example", "invented-password"
    bot = ChatUser(900_000_001, "sdml bot")

    def __init__(self, heartbeat_seconds: float = 10) -> None:
        super().__init__(heartbeat_seconds)
        self.messages: dict[int, Said] = {}
        self.account_cookie = token_hex(16)  # changing it signs the bot out
        self.captcha = False
        self.logins = 0
        self.throttle_seconds = 0  # the least time between two messages of the bot's
        self.throttled = 0
        self._login_fkey, self._fkey = token_hex(16), token_hex(16)
        self._events: list[dict[str, Any]] = []
        self._tickets: set[str] = set()  # socket addresses that were handed out, and are still unused
        self._ids = count(501)
        self._last_post = -math.inf

    @property
    def bot_lines(self) -> list[Said]:
        return [said for said in list(self.messages.values()) if said.user == self.bot]

    def say(self, user: ChatUser, text: str, *, editing: int | None = None) -> int:
        with self.lock:
            said = Said(editing or next(self._ids), user, text)
            self.messages[said.id] = said
            event = {"room_id": self.room, "message_id": said.id, "user_id": user.id, "user_name": user.name}
            reply = re.match(r":(\d+) ", text)
            if reply and (parent := self.messages.get(int(reply[1]))):
                text = f"@{parent.user.name.replace(' ', '')} {text[reply.end() :]}"
                event |= {"parent_id": parent.id, "show_parent": True}
            event["content"] = re.sub(r"\*([^*]+)\*", r"<i>\1</i>", escape(text))
            for kind in (2 if editing else 1, *[18] * ("parent_id" in event)):
                self._events.append(event | {"event_type": kind, "id": len(self._events) + 1})
                self.broadcast(self._frame(self._events[-1:]))
        return said.id

    def answer(self, call: Call) -> Answer:
        signed_in = f"acct={self.account_cookie}" in call.headers.get("cookie", "").split("; ")
        match call.method, call.path.strip("/").split("/"):
            case "GET", ["users", "login"]:
                return Answer(
                    200, f'<form id="login-form"><input name="fkey" value="{self._login_fkey}"></form>'
                )
            case "POST", ["users", "login-or-signup", "validation", "track"]:
                return Answer(200, "Login-OK")
            case "POST", ["users", "login"]:
                return self._log_in(call.form)
            case "GET", [""]:
                link = f"/users/{self.bot.id}/bot" if signed_in else "https://stackexchange.com/users/login"
                cookies = (("Set-Cookie", f"sechatusr=t={self._fkey[:8]}; path=/"),) * signed_in
                return Answer(200, f'<span class="topbar-menu-links"><a href="{link}">me</a></span>', cookies)
            case "GET", ["chats", "join", "favorite"]:
                return Answer(200, f'<input id="fkey" name="fkey" type="hidden" value="{self._fkey}">')
            case "GET", ["message", id] if int(id) in self.messages and call.query.get("plain") == "true":
                return Answer(200, self.messages[int(id)].text)
            case "POST", route if signed_in and call.form.get("fkey") == self._fkey:
                return self._act(route, call.form)
        return Answer(404 if signed_in else 403, ERROR_PAGE)

    def _log_in(self, form: dict[str, str]) -> Answer:
        self.logins += 1
        if self.captcha:
            return Answer(302, headers=(("Location", "/nocaptcha?s=1"),))
        if [*map(form.get, ("fkey", "email", "password"))] != [self._login_fkey, self.email, self.password]:
            return Answer(200, "The email or password is incorrect.")
        return Answer(302, headers=(("Location", "/"), ("Set-Cookie", f"acct={self.account_cookie}; path=/")))

    def _act(self, route: list[str], form: dict[str, str]) -> Answer:
        room = str(self.room)
        match route:
            case ["chats", number, "events"] if number == room and form.get("mode") == "Messages":
                posted = [event for event in self._events if event["event_type"] == 1]
                return Answer(200, {"time": len(self._events), "events": posted[-int(form["msgCount"]) :]})
            case ["ws-auth"] if form.get("roomid") == room:
                self._tickets.add(path := f"/events/{room}/{token_hex(8)}")
                return Answer(200, {"url": f"ws{self.url.removeprefix('http')}{path}"})
            case ["chats", number, "messages", "new"] if number == room:
                return self._post(form["text"])
            case ["user", "info"] if form.get("roomId") == room:
                users = {said.user for said in self.messages.values() if str(said.user.id) == form["ids"]}
                return Answer(200, {"users": [user._asdict() for user in users]})
        return Answer(404, ERROR_PAGE)

    def _post(self, text: str) -> Answer:
        if (wait := self._last_post + self.throttle_seconds - time.monotonic()) > 0:
            self.throttled += 1
            seconds = math.ceil(wait)
            return Answer(409, f"You can perform this action again in {seconds} second{'s' * (seconds > 1)}.")
        if len(text) > LONGEST_LINE and "\n" not in text:
            return Answer(400, "The message is too long")
        if [said.text for said in self.bot_lines[-1:]] == [text]:
            return Answer(200, {"id": None, "time": None})
        self._last_post = time.monotonic()
        return Answer(200, {"id": self.say(self.bot, text), "time": int(time.time())})

    def admits(self, handshake: Call) -> bool:
        unused = handshake.path in self._tickets
        self._tickets.discard(handshake.path)
        return unused and handshake.headers.get("origin") == self.url and "l" in handshake.query

    def converse(self, peer: Peer, handshake: Call) -> None:
        with self.lock:
            peer.send(self._frame(self._events[int(handshake.query["l"]) :]))
        for _ in peer:
            peer.drop()  # nothing may be sent on this socket

    def heartbeat(self) -> object:
        return {f"r{self.room}": {}}

    def _frame(self, events: list[dict[str, Any]]) -> object:
        return {f"r{self.room}": {"e": events, "t": len(self._events)}, "r0": {}}
