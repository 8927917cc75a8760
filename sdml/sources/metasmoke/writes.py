"""Writing to metasmoke in one person's name. Nothing here retries, since a repeat would be a second act."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec

from sdml.errors import SdmlError
from sdml.settings.data import MetasmokeSettings
from sdml.sources.transport import Download, Http, TransportError

TIMEOUT_SECONDS = 30
MOST_BYTES = 1 << 20
LONGEST_EXPLANATION = 200
# These would meet the next write too.
ACCOUNT_REFUSALS = {
    "missing_key": "metasmoke refused the key. Check metasmoke.key.",
    "read_only_key": "The key may only read. Ask a Charcoal admin for one that may write.",
    "missing_token": "metasmoke refused your token. Run 'sdml connect metasmoke' again.",
    "unauthorized": "Your metasmoke account lacks the reviewer role. Ask a Charcoal admin for it.",
    "not_write_authenticated": "metasmoke may not flag for you. Authenticate for flagging on its site.",
}
_REFUSALS = ACCOUNT_REFUSALS | {
    "persistence_fail": "metasmoke did not store the feedback, most likely because you have given it before.",
}


class WriteRefused(SdmlError):
    """metasmoke answered that it did not do it."""


class MetasmokeUser(msgspec.Struct, frozen=True):
    id: int
    username: str


class Grant(msgspec.Struct, frozen=True):
    token: Annotated[str, msgspec.Meta(min_length=1)]
    user: MetasmokeUser

    def __repr__(self) -> str:
        return "Grant(...)"


def approval_address(settings: MetasmokeSettings) -> str:
    """Where a user gets the code for `redeem`. It holds the key."""
    return f"{settings.url.rstrip('/')}/oauth/request?{urlencode({'key': settings.key})}"


def redeem(settings: MetasmokeSettings, code: str) -> Grant:
    query = {"key": settings.key, "code": code}
    reply = _http(TIMEOUT_SECONDS).download(f"{settings.url.rstrip('/')}/oauth/token", params=query)
    with suppress(msgspec.ValidationError):
        return msgspec.convert(_fields(reply), Grant)
    if reply.status == 404 and _fields(reply):
        raise SdmlError("metasmoke does not know that code. A code lasts 10 minutes, so get a new one.")
    if reply.status == 400:
        raise SdmlError(_REFUSALS["missing_key"])
    raise SdmlError(f"metasmoke sent no token (HTTP {reply.status}). Check metasmoke.url, or try later.")


class MetasmokeWriter:
    """Raises `WriteRefused`, `Unreachable` if nothing was sent, or `TransportError` if nobody can tell."""

    def __init__(self, settings: MetasmokeSettings, token: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self._settings, self._token, self._timeout = settings, token, timeout

    def report(self, link: str) -> None:
        """Ask SmokeDetector to report a post. metasmoke accepts this even if no SmokeDetector listens."""
        self._post("posts/report", url=link)

    def flag(self, report_id: int) -> float:
        """Cast the user's spam flag. Returns the seconds that Stack Exchange asks them to wait."""
        backoff = self._post(f"posts/{report_id}/flag", flag_type="spam").get("backoff")
        return backoff if isinstance(backoff, int | float) else 0

    def feedback(self, report_id: int, type: str) -> None:
        self._post(f"feedbacks/post/{report_id}/create", type=type)

    def _post(self, route: str, **form: str) -> dict[str, Any]:
        url = f"{self._settings.url.rstrip('/')}/api/v2.0/{route}"
        form |= {"key": self._settings.key, "token": self._token}
        reply = _http(self._timeout).download(url, "POST", data=form)
        fields = _fields(reply)
        if 200 <= reply.status < 300 and fields:
            return fields
        if known := _REFUSALS.get(str(fields.get("name") or fields.get("error_name"))):
            raise WriteRefused(known)
        # A proxy's error page does not say whether the request got through.
        if 300 <= reply.status < 500 or fields.get("status") == "failed":
            said = str(fields.get("message") or fields.get("detail") or f"HTTP {reply.status}")
            said = said.replace(self._token, "***").replace(self._settings.key, "***")
            raise WriteRefused(f"metasmoke refused it: {said[:LONGEST_EXPLANATION]}")
        raise TransportError(f"metasmoke sent an unreadable reply (HTTP {reply.status}).")


def _http(timeout: float) -> Http:
    """A new connection each time: on a reused one, "never sent" looks the same as "never answered"."""
    return Http("metasmoke", timeout=timeout, most_bytes=MOST_BYTES)


def _fields(reply: Download) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(reply.content, type=dict[str, Any])
    return {}
