"""The check box: a link is fetched and stored, and a pasted text is scored and can be labelled."""

import threading
from collections import OrderedDict
from secrets import token_hex
from typing import NamedTuple

import msgspec
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.filters import read_filter
from sdml.review.web.context import desk, identity
from sdml.sources.stackexchange.api import PostMissing
from sdml.store.state.review import decisions, labels
from sdml.store.state.review.labels import Judgement

routes = Blueprint("check", __name__)
CHECKS_KEPT = 200
PASTED_LISTED = 20


class Submission(NamedTuple):
    """A form and what came of it. It is kept under an address of its own, so that Back and reload work."""

    form: dict[str, str]
    post: Post | None = None
    error: str = ""


class TextLabel(msgspec.Struct):
    action: str
    label: Judgement | None = None
    seen: Judgement | None = None


_submissions: OrderedDict[str, Submission] = OrderedDict()
_keeping = threading.Lock()


@routes.get("/check")
def page() -> str:
    key = request.args.get("text", "")
    form, post, error = _submission(key)
    with desk().storage.state.read() as connection:
        history = labels.history(connection, post.key) if post else []
        pasted = labels.on_pasted_texts(connection, PASTED_LISTED)
    return render_template(
        "check.html",
        form=form,
        post=post,
        error=error,
        score=post and desk().explain(post),
        label=history[0] if history and history[0].label else None,
        pasted=pasted,
        action=token_hex(16),
    )


@routes.post("/check")
def check() -> ResponseReturnValue:
    """Only a POST fetches, since a link costs API quota."""
    form = {name: request.form.get(name, "").strip() for name in ("text", "title", "site")}
    text = form["text"]
    try:
        if desk().post_link(text):
            item, failure = desk().look_up(text, afresh=True)
            outcome = "gone" if isinstance(failure, PostMissing) else "failed" if failure else "fetched"
            return redirect(url_for("queue.post", site=item.post.site, id=item.post.id, check=outcome), 303)
        site = read_filter(site=form["site"]).site
    except SdmlError as error:
        return _show(Submission(form, error=str(error)))
    body = text if "</" in text else text.replace("\r\n", "\n").replace("\n", "<br>")
    post = Post(site=site or None, title=form["title"] or None, body=body or None)
    return _show(Submission(form, post if text or form["title"] else None))


@routes.post("/check/label")
def label() -> ResponseReturnValue:
    submission = _submission(request.args.get("text", ""))
    post = submission.post or abort(404, "That text is no longer here. Paste it again.")
    try:
        asked = msgspec.convert({name: value for name, value in request.form.items() if value}, TextLabel)
    except msgspec.ValidationError as error:
        abort(400, str(error))
    who = identity()
    try:
        with desk().storage.state.write() as connection:
            decisions.decide_pasted(
                connection,
                post,
                asked.seen,
                asked.label,
                who=who.name,
                action=asked.action,
                trusted=who.verified,
            )
    except decisions.AlreadyDecided as refusal:
        return _show(submission._replace(error=str(refusal)))
    return _show(submission._replace(error=""))


def _show(submission: Submission) -> ResponseReturnValue:
    key = submission.post.key if submission.post and not submission.error else token_hex(12)
    with _keeping:
        _submissions[key] = submission
        _submissions.move_to_end(key)
        if len(_submissions) > CHECKS_KEPT:
            _submissions.popitem(last=False)
    return redirect(url_for(".page", text=key), 303)


def _submission(key: str) -> Submission:
    if kept := _submissions.get(key):
        return kept
    with desk().storage.state.read() as connection:
        last = labels.latest(connection, key)
    if last and last.post.id is None:
        post = last.post
        return Submission({"text": post.body or "", "title": post.title or "", "site": post.site or ""}, post)
    return Submission({}, error="That check is no longer here. Paste it again." * bool(key))
