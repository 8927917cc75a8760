"""How sdml reaches any service: downloads that are bounded in size and time, and websockets.

Both trust the same certificates. No error here quotes a request, since its address can hold a key.
"""

import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
import urllib3
import websocket
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from sdml import __version__
from sdml.errors import SdmlError

USER_AGENT = f"sdml/{__version__} (spam detector)"
MOST_BYTES = 32 << 20
CONNECT_SECONDS = 10


class TransportError(SdmlError):
    """No whole reply came. The message names the service and the cause."""


class Unreachable(TransportError):
    """No connection was made, so the service never saw the request."""


class Untrusted(Unreachable):
    """The service answered, but its certificate could not be checked."""


class Download(NamedTuple):
    status: int
    headers: Mapping[str, str]  # in any case of letters
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    @property
    def retry_after(self) -> float | None:
        """The seconds for which the reply asks to be left alone."""
        with suppress(KeyError, ValueError, OverflowError, urllib3.exceptions.InvalidHeader):
            return urllib3.Retry().parse_retry_after(self.headers["Retry-After"])
        return None

    @property
    def sent_at(self) -> float:
        """The time by the service's clock, which is likelier to be right than this machine's."""
        with suppress(KeyError, ValueError, OverflowError):
            return parsedate_to_datetime(self.headers["Date"]).timestamp()
        return time.time()


class Http:
    """Requests to one service, which `name` stands for in errors. `session` keeps its cookies."""

    def __init__(self, name: str, *, timeout: float, most_bytes: int = MOST_BYTES) -> None:
        self.session = requests.Session()
        self.session.headers["User-Agent"] = USER_AGENT
        self._name, self._timeout, self._most_bytes = name, timeout, most_bytes

    def download(self, url: str, method: str = "GET", **options: Any) -> Download:
        """A whole reply of any status, or `TransportError`. The options are those of `requests.request`."""
        service, deadline = _service(self._name, url), time.monotonic() + self._timeout
        options = {"allow_redirects": False, "timeout": self._timeout, "verify": trust_store(), **options}
        content = bytearray()
        try:
            with self.session.request(method, url, stream=True, **options) as response:
                # read1 returns as soon as anything has come, so a trickle cannot outlast the deadline.
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    content += chunk
                    if len(content) > self._most_bytes:
                        raise TransportError(f"{service} sent more than {self._most_bytes:,} bytes.")
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise _failure(service, error) from None
        return Download(response.status_code, response.headers, bytes(content))


def open_socket(name: str, url: str, **options: Any) -> websocket.WebSocket:
    """A connected websocket, or `TransportError`. The options are those of `websocket.create_connection`."""
    service, trusted = _service(name, url), trust_store()
    try:
        return websocket.create_connection(
            url,
            timeout=CONNECT_SECONDS,
            header={"User-Agent": USER_AGENT},
            sslopt={"ca_cert_path" if Path(trusted).is_dir() else "ca_certs": trusted},
            # The library checks UTF-8 slowly, and drops the connection over one bad frame.
            skip_utf8_validation=True,
            **options,
        )
    except websocket.WebSocketBadStatusException as error:
        raise TransportError(f"{service} refused the handshake (HTTP {error.status_code}).") from None
    except ssl.SSLCertVerificationError:
        raise _untrusted(service) from None
    except websocket.WebSocketException, OSError, ValueError:
        raise Unreachable(f"{service} cannot be reached.") from None


def trust_store() -> str:
    """The certificates that `requests` would trust, and so those that alerts, sent by Apprise, do too."""
    path = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
    if not Path(path).exists():
        raise Untrusted(f"There are no certificates at {path}. Correct or unset REQUESTS_CA_BUNDLE.")
    return path


def _service(name: str, url: str) -> str:
    """
    >>> _service("metasmoke", "https://user:secret@example.org:8443/api?key=secret")
    'metasmoke at example.org:8443'
    """
    with suppress(ValueError):
        return f"{name} at {urlsplit(url).netloc.rpartition('@')[2]}"
    return name


def _failure(service: str, error: BaseException) -> TransportError:
    """`Unreachable` only on proof, since callers then send again. TLS and proxies can fail at any stage."""
    cause = getattr(error.args[0], "reason", None) if error.args else None
    if isinstance(cause, urllib3.exceptions.ProxyError):
        cause = cause.original_error
    if isinstance(cause, urllib3.exceptions.SSLError) and cause.args:
        cause = cause.args[0]
    if isinstance(cause, ssl.SSLCertVerificationError):
        return _untrusted(service)
    if isinstance(cause, urllib3.exceptions.ConnectTimeoutError):  # also a refusal, or an unknown host
        return Unreachable(f"{service} cannot be reached.")
    if isinstance(error, requests.exceptions.ProxyError):
        return TransportError(f"The proxy refused or dropped the connection to {service}.")
    if isinstance(error, requests.exceptions.SSLError):
        return TransportError(f"The TLS connection to {service} failed.")
    return TransportError(f"{service} timed out or broke off its reply.")


def _untrusted(service: str) -> Untrusted:
    return Untrusted(
        f"{service} gave no certificate that sdml trusts. Check this machine's date and, behind a proxy "
        "with a certificate of its own, name that file in REQUESTS_CA_BUNDLE."
    )
