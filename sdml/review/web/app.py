"""The Flask application: what every page shares."""

import time

from flask import Flask, jsonify, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from sdml.errors import SdmlError
from sdml.review import wording
from sdml.review.desk import Desk
from sdml.review.evidence import Highlighter, for_and_against
from sdml.review.filters import waiting
from sdml.review.web import charcoal, lists, pages, queue, sign_in
from sdml.review.web.api import routes as api
from sdml.review.web.body import inert_body, marked
from sdml.review.web.context import IDENTITY
from sdml.review.web.guard import wants_json
from sdml.sources.stackexchange.api import ApiError, PostMissing
from sdml.store.database import StorageError
from sdml.store.state.daemon.daemon_state import read_status
from sdml.store.state.review.decisions import Conflict
from sdml.text.printable import printable

# For every route but the one that scores a batch.
MOST_REQUEST_BYTES = 1_000_000
STATUS_CODES = {PostMissing: 404, Conflict: 409, ApiError: 502, StorageError: 503}


def create_app(desk: Desk) -> Flask:
    app = Flask("sdml.review")
    app.extensions["desk"] = desk
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    for module in (queue, lists, pages, charcoal, sign_in, api):
        app.register_blueprint(module.routes)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(printable=printable, marked=marked, inert_body=inert_body)
    app.jinja_env.globals.update(
        wording=wording,
        clock=time.time,
        signed_in=lambda: request.environ.get(IDENTITY),
        highlighter=Highlighter,
        for_and_against=for_and_against,
        daemon_status=lambda: read_status(desk.storage.state),
        knows_reports=bool(desk.settings.metasmoke.key),
    )

    @app.errorhandler(SdmlError)
    def refuse(error: SdmlError) -> ResponseReturnValue:
        code = next((code for kind, code in STATUS_CODES.items() if isinstance(error, kind)), 400)
        return _error(str(error), code)

    @app.errorhandler(HTTPException)
    def refuse_request(error: HTTPException) -> ResponseReturnValue:
        message = error.description or error.name
        if message == RequestEntityTooLarge.description:
            message = f"This request may have at most {request.max_content_length:,} bytes."
        response = make_response(_error(message, error.code or 500))
        response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
        return response

    return app


def warm_up(app: Flask, desk: Desk) -> None:
    """Compile the templates and fingerprint the queue, so that a first visit is as quick as the next."""
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    for wave in desk.queue(waiting())[:1]:
        desk.explain(wave.lead.post)


def _error(message: str, code: int) -> ResponseReturnValue:
    if wants_json(request):
        return jsonify(error=message), code
    return render_template("error.html", message=message), code
