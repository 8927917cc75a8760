"""Search, the check box and the dashboard."""

import time
from contextlib import suppress

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.dashboard import PERIODS
from sdml.review.dashboard import dashboard as figures_of
from sdml.review.filters import read_filter
from sdml.review.web.context import desk
from sdml.sources.stackexchange.links import parse_link
from sdml.store.state import search

routes = Blueprint("pages", __name__)
PAGE_SIZE = 50
LAST_PAGE = 100_000
TYPED_FILTERS = ("label", "site", "since", "until", "text", "domain")


@routes.get("/search")
def find() -> ResponseReturnValue:
    asked = {name: request.args.get(name, "") for name in TYPED_FILTERS}
    if _is_post_link(asked["text"]):
        link = parse_link(asked["text"])
        with desk().storage.state.read() as connection:
            if search.get(connection, link.site, link.id):
                return redirect(url_for("queue.post", site=link.site, id=link.id))
        return render_template("check.html", form={"text": asked["text"]})
    standings = tuple(filter(None, request.args.getlist("verdict")))
    wanted = read_filter(standings, **asked, unreported="unreported" in request.args)
    page = min(max(request.args.get("page", 1, type=int), 1), LAST_PAGE)
    with desk().storage.state.read() as connection:
        items = list(search.find(connection, wanted, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE))
    return render_template(
        "search.html",
        items=items[:PAGE_SIZE],
        more=len(items) > PAGE_SIZE,
        page=page,
        filtered=wanted != search.Filter(),
        query={name: request.args.get(name) or None for name in (*TYPED_FILTERS, "unreported")}
        | {"verdict": standings},
    )


@routes.route("/check", methods=["GET", "POST"])
def check() -> ResponseReturnValue:
    """Only a POST scores, since a link costs API quota."""
    form = request.form
    text, title = form.get("text", "").strip(), form.get("title", "").strip()
    if not text and not title:
        return render_template("check.html", form=form)
    try:
        if _is_post_link(text):
            post = desk().look_up(text, afresh=True).item.post
            return redirect(url_for("queue.post", site=post.site, id=post.id), 303)
        site = read_filter(site=form.get("site", "")).site
    except SdmlError as error:
        return render_template("check.html", form=form, error=str(error)), 400
    body = text if "</" in text else text.replace("\n", "<br>")
    post = Post(site=site or None, title=title or None, body=body or None)
    return render_template("check.html", form=form, post=post, score=desk().explain(post))


@routes.get("/dashboard")
def dashboard() -> str:
    period = PERIODS.get(request.args.get("span", ""), PERIODS["day"])
    figures = figures_of(desk(), period, time.time())
    return render_template("dashboard.html", period=period, periods=PERIODS, figures=figures)


def _is_post_link(text: str) -> bool:
    with suppress(SdmlError):
        return bool(parse_link(text))
    return False
