"""Signing in to chat. Frequent logins bring a CAPTCHA, so cookies come first and the password last."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sdml.errors import SdmlError
from sdml.settings.chat import ChatSettings
from sdml.sources.chat import pages
from sdml.sources.transport import Download, Http, TransportError

TIMEOUT_SECONDS = 20
MOST_BYTES = 4 << 20
PASTE_COOKIES = (
    "Sign in as the bot in a browser, copy the Cookie header that it sends to chat into chat.cookies "
    "or SDML_CHAT_COOKIES, and restart sdml."
)
CAPTCHA = f"Stack Exchange asks for a CAPTCHA, which sdml does not answer. {PASTE_COOKIES}"


class SignInRefused(SdmlError):
    """Trying again would not help, and could get the account locked."""


class ChatSession(NamedTuple):
    user_id: int
    fkey: str


class ChatAccount:
    """Safe to share between threads. `keep` is handed the cookies whenever they change."""

    def __init__(
        self,
        settings: ChatSettings,
        kept: Mapping[str, str],
        keep: Callable[[Mapping[str, str]], None],
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self.settings, self._keep, self._timeout = settings, keep, timeout
        self._cookies = {**settings.pasted_cookies, **kept}
        self._session: ChatSession | None = None
        self._refusal = ""
        self._signing_in = threading.Lock()

    def session(self) -> ChatSession:
        with self._signing_in:
            if self._refusal:
                raise SignInRefused(self._refusal)
            try:
                self._session = self._session or self._sign_in()
            except SignInRefused as error:
                self._refusal = str(error)
                raise
            return self._session

    def doubt_session(self) -> None:
        """Have the next request make sure that the cookies still work."""
        self._session = None

    def request(self, path: str, method: str = "GET", *, at_login: bool = False, **options: Any) -> Download:
        """No redirect is followed, so the cookies reach only the two servers that the settings name."""
        name, base = ("The login page", self.settings.login_url) if at_login else ("Chat", self.settings.url)
        http = Http(name, timeout=self._timeout, most_bytes=MOST_BYTES)
        with http.session:
            reply = http.download(base.rstrip("/") + path, method, cookies=self._cookies, **options)
        cookies = self._cookies | {cookie.name: cookie.value or "" for cookie in http.session.cookies}
        if cookies != self._cookies:
            self._cookies = cookies
            self._keep(cookies)
        return reply

    def _sign_in(self) -> ChatSession:
        user_id = self._user_id() if self._cookies else None
        if user_id is None:
            self._log_in()
            user_id = self._user_id()
        if user_id is None:
            raise SignInRefused(
                "The login worked, but chat does not know the account. It needs 20 reputation, and "
                "chat.login_url must be a site that belongs to chat.url."
            )
        if not (fkey := pages.fkey(self._page("/chats/join/favorite"))):
            raise TransportError("Chat's page lacks the token that posting needs.")
        return ChatSession(user_id, fkey)

    def _user_id(self) -> int | None:
        return pages.signed_in_user(self._page("/"))

    def _log_in(self) -> None:
        email, password = self.settings.email, self.settings.password
        if not (email and password):
            raise SignInRefused(f"Chat does not accept the cookies, which may have expired. {PASTE_COOKIES}")
        if not (fkey := pages.fkey(self._page("/users/login", at_login=True))):
            raise TransportError("The login page has no form. The site may be read-only for now.")
        form = {"fkey": fkey, "email": email, "password": password, "ssrc": "login"}
        self.request("/users/login-or-signup/validation/track", "POST", at_login=True, data=form)
        reply = _unchallenged(self.request("/users/login", "POST", at_login=True, data=form))
        if reply.status == 200:
            raise SignInRefused(
                "The login was refused. Check chat.email and chat.password, and restart sdml."
            )
        if not 300 <= reply.status < 400:
            raise TransportError(f"The login page failed (HTTP {reply.status}).")
        if urlsplit(reply.headers.get("Location", "")).path not in ("", "/"):
            raise SignInRefused(CAPTCHA)

    def _page(self, path: str, *, at_login: bool = False) -> str:
        reply = _unchallenged(self.request(path, at_login=at_login))
        if reply.status != 200:
            setting = "chat.login_url" if at_login else "chat.url"
            raise TransportError(f"The server at {setting} gave no page (HTTP {reply.status}).")
        return reply.text


def _unchallenged(reply: Download) -> Download:
    """Cloudflare marks its own CAPTCHA with a header, and Stack Exchange redirects to its."""
    if "cf-mitigated" in reply.headers or "captcha" in reply.headers.get("Location", "").lower():
        raise SignInRefused(CAPTCHA)
    return reply
