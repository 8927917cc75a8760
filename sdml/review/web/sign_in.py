"""Telling who sent a request, and the pages that sign a browser in and out."""

import re

from flask import Blueprint, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Request, Response

from sdml.review.operators.gate import SIGN_IN_SECONDS, Gate, NotSignedIn, TooManyGuesses
from sdml.review.operators.identity import Identity
from sdml.review.web.context import gate, identity

routes = Blueprint("sign_in", __name__)
PATH = "/sign-in"


def sender(request: Request, gate: Gate) -> Identity:
    given, address = request.authorization, request.remote_addr or ""
    if given and given.type == "bearer":
        return gate.by_token(given.token or "", address)
    # A browser cannot be made to forget a Basic password, so even a spent cookie overrules one.
    if cookie := cookie_of(request):
        return gate.by_cookie(cookie)
    if given and given.type == "basic":
        return gate.by_password(given.username or "", given.password or "", address)
    raise NotSignedIn("Sign in with your name and password, or send 'Authorization: Bearer' and your token.")


def cookie_of(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


@routes.route(PATH, methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    name, password = request.form.get("name", ""), request.form.get("password", "")
    try:
        who = gate().by_password(name, password, request.remote_addr or "")
    except NotSignedIn as error:
        page = render_template("sign_in.html", error=str(error))
        return (
            (page, 429, {"Retry-After": str(error.seconds)})
            if isinstance(error, TooManyGuesses)
            else (page, 403)
        )
    wanted = request.args.get("next", "")
    on_this_site = re.fullmatch(r"/(?![/\\])[!-~]*", wanted)
    return _with_cookie(redirect(wanted if on_this_site else "/", 303), gate().sign_in(who))


@routes.get(f"{PATH}/<any('base.css', 'operator.css', 'icon.svg'):name>")
def look(name: str) -> ResponseReturnValue:
    """The few files that the form needs before anyone has signed in."""
    return current_app.send_static_file(name)


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    gate().sign_out(identity(), cookie_of(request))
    return _with_cookie(redirect(url_for(".sign_in"), 303), "signed-out")


def _with_cookie(response: Response, cookie: str) -> Response:
    # Behind a proxy that ends TLS, only the browser's Origin header tells of it.
    secure = (request.origin or "").startswith("https:")
    response.set_cookie(
        _cookie_name(request), cookie, SIGN_IN_SECONDS, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between a host's ports, where two of these pages can run."""
    return f"sdml-{request.environ['SERVER_PORT']}"
