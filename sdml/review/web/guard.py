"""Who may reach the page, and what a browser may do with it."""

from hmac import compare_digest
from ipaddress import IPv4Address, IPv6Address, ip_address
from wsgiref.types import WSGIApplication

from werkzeug import Request, Response

from sdml.errors import SdmlError
from sdml.settings.review import WebSettings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Supervisors probe this without a password.
PUBLIC_PATH = "/healthz"


def guarded(app: WSGIApplication, web: WebSettings) -> WSGIApplication:
    if not web.password and (web.hosts or not _is_loopback(web.host)):
        raise SdmlError(
            f"Other machines could reach the review page at {', '.join(web.hosts) or web.listen}, so it "
            "needs a password. Set 'web.password' or SDML_WEB_PASSWORD, or serve it on 127.0.0.1 alone."
        )

    @Request.application
    def guard(request: Request) -> Response:
        response = _refusal(request, web) or Response.from_app(app, request.environ)
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return guard


def _refusal(request: Request, web: WebSettings) -> Response | None:
    if not _is_our_host(request.headers.get("Host", ""), web):
        return Response("This page is not served under that name. Add it to 'web.hosts'.\n", 403)
    if request.method not in ("GET", "HEAD") and _is_cross_site(request):
        return Response("Another site may not change anything here.\n", 403)
    given = (request.authorization and request.authorization.password) or ""
    if (
        web.password
        and request.path != PUBLIC_PATH
        and not compare_digest(given.encode(), web.password.encode())
    ):
        challenge = {"WWW-Authenticate": 'Basic realm="sdml", charset="UTF-8"'}
        return Response("Sign in with your name and the page's password.\n", 401, challenge)
    return None


def _is_our_host(header: str, web: WebSettings) -> bool:
    name, colon, port = header.lower().rpartition(":")
    name = (name if colon and port.isdecimal() else header.lower()).strip("[]")
    if _is_loopback(name) or name == web.host or name in map(str.lower, web.hosts):
        return True
    # On a wildcard, any of the machine's addresses is ours. DNS rebinding needs a name, not an address.
    listening = _address(web.host)
    return bool(listening and listening.is_unspecified and _address(name))


def _is_cross_site(request: Request) -> bool:
    """Browsers send one of these headers with every write. A script that sends neither is no web page."""
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        return True
    return request.origin is not None and request.origin.partition("://")[2] != request.headers["Host"]


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
