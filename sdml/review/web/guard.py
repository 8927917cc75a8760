"""Who may reach the page, and what a browser may do with it."""

import json
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import quote, urlencode
from wsgiref.types import WSGIApplication

import structlog
from werkzeug import Request, Response
from werkzeug.utils import redirect

from sdml.errors import SdmlError
from sdml.review.operators.accounts import SHORTEST_PASSWORD
from sdml.review.operators.gate import Gate, NotSignedIn, TooManyGuesses
from sdml.review.operators.identity import local_account
from sdml.review.web import sign_in
from sdml.review.web.context import GATE, IDENTITY
from sdml.settings.review import WebSettings
from sdml.store.database import Database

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
API_PREFIX = "/api/"


def guarded(app: WSGIApplication, web: WebSettings, state: Database) -> WSGIApplication:
    gate = Gate(state, web.password)
    exposed = bool(web.hosts) or not _is_loopback(web.host)
    if 0 < len(web.password) < SHORTEST_PASSWORD:
        raise SdmlError(
            f"'web.password' is too easy to guess. Give it at least {SHORTEST_PASSWORD} characters."
        )
    if not gate.has_operators() and exposed and not web.password:
        raise SdmlError(
            f"Other machines could reach the review page at {', '.join(web.hosts) or web.listen}, so it "
            "needs a password. Run 'sdml operators add NAME', set 'web.password' or SDML_WEB_PASSWORD, "
            "or serve it on 127.0.0.1 alone."
        )
    account = local_account()

    def refusal(request: Request) -> Response | None:
        if not _is_our_host(request.headers.get("Host", ""), web):
            return _refuse(request, "This page is not served under that name. Add it to 'web.hosts'.", 403)
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return _refuse(request, "Another site may not change anything here.", 403)
        request.environ[GATE] = gate
        if request.path == PUBLIC_PATH or f"{request.path}/".startswith(f"{sign_in.PATH}/"):
            return None
        try:
            closed = exposed or web.password or gate.has_operators()
            request.environ[IDENTITY] = sign_in.sender(request, gate) if closed else account
        except NotSignedIn as error:
            return _ask_to_sign_in(request, error, gate)
        except SdmlError as error:
            # Its message names files, and nobody has signed in.
            structlog.get_logger().error("cannot check a sign-in", error=str(error))
            return _refuse(request, "sdml cannot read its database. Its log says why.", 503)
        return None

    @Request.application
    def guard(request: Request) -> Response:
        response = refusal(request) or Response.from_app(app, request.environ)
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return guard


def wants_json(request: Request) -> bool:
    return request.is_json or request.path.startswith(API_PREFIX)


def _refuse(request: Request, message: str, code: int, headers: dict[str, str] | None = None) -> Response:
    if wants_json(request):
        return Response(json.dumps({"error": message}), code, headers, mimetype="application/json")
    return Response(f"{message}\n", code, headers)


def _ask_to_sign_in(request: Request, error: NotSignedIn, gate: Gate) -> Response:
    """A browser gets the form, except that the shared password alone is asked for by HTTP Basic."""
    if isinstance(error, TooManyGuesses):
        return _refuse(request, str(error), 429, {"Retry-After": str(error.seconds)})
    had_form = bool(sign_in.cookie_of(request))
    wants_page = "text/html" in request.headers.get("Accept", "") and not wants_json(request)
    if wants_page and (had_form or gate.has_operators()):
        here = quote(request.path) + (
            f"?{query}" if (query := request.query_string.decode("latin-1")) else ""
        )
        return redirect(
            f"{sign_in.PATH}?{urlencode({'next': here if request.method == 'GET' else '/'})}", 303
        )
    response = _refuse(request, str(error), 401)
    # A Basic challenge would raise the browser's own dialog over a page that has signed out.
    if not had_form:
        response.headers.add("WWW-Authenticate", 'Basic realm="sdml", charset="UTF-8"')
    if had_form or request.path.startswith(API_PREFIX):
        response.headers.add("WWW-Authenticate", 'Bearer realm="sdml"')
    return response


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
