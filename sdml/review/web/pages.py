"""Search and the dashboard, with the check box."""

import time

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from sdml.review.dashboard import PERIODS, summarise
from sdml.review.filters import read_filter
from sdml.review.web import check
from sdml.review.web.context import desk
from sdml.store.state.posts import search

routes = Blueprint("pages", __name__)
routes.register_blueprint(check.routes)
PAGE_SIZE = 50
LAST_PAGE = 100_000
# By their names in the address. The form's dates are the posts' own, which are those that the rows show.
TYPED_FILTERS = {
    **{name: name for name in ("label", "site", "text", "domain", "contact")},
    "since": "posted_since",
    "until": "posted_until",
    "flagged_since": "since",
}


@routes.get("/search")
def find() -> ResponseReturnValue:
    typed = {name: request.args.get(name, "") for name in TYPED_FILTERS}
    if link := desk().post_link(typed["text"]):
        if desk().stored(link.site, link.id):
            return redirect(url_for("queue.post", site=link.site, id=link.id))
        return render_template("check.html", form={"text": typed["text"]})
    standings = tuple(filter(None, request.args.getlist("verdict")))
    asked = {TYPED_FILTERS[name]: value for name, value in typed.items()}
    wanted = read_filter(standings, **asked, unreported="unreported" in request.args)
    page = min(max(request.args.get("page", 1, type=int), 1), LAST_PAGE)
    # Counting every post that has a common word would take longer than the rest of the page.
    most = search.MOST_COUNTED if wanted.words else LAST_PAGE * PAGE_SIZE
    with desk().storage.state.read() as connection:
        items = list(search.find(connection, wanted, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE))
        total = (
            len(items) if page == 1 and len(items) <= PAGE_SIZE else search.count(connection, wanted, most)
        )
    return render_template(
        "search.html",
        items=items[:PAGE_SIZE],
        more=len(items) > PAGE_SIZE,
        total=total,
        capped=total == most,
        page=page,
        filtered=wanted != search.Filter(),
        query={name: request.args.get(name) or None for name in (*TYPED_FILTERS, "unreported")}
        | {"verdict": standings},
    )


@routes.get("/dashboard")
def dashboard() -> str:
    period = PERIODS.get(request.args.get("span", ""), PERIODS["day"])
    figures = summarise(desk(), period, time.time())
    return render_template("dashboard.html", period=period, periods=PERIODS, figures=figures)
