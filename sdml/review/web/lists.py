"""The Lists page, and the lists' part of a post's page."""

from typing import Any

import msgspec
from flask import Blueprint, abort, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from sdml.errors import SdmlError
from sdml.lists.entries import ACTIONS, KINDS, ListEntry
from sdml.lists.imported import IMPORTED_LISTS, weight_of
from sdml.lists.parsing import LONGEST_ENTRY, make_entry
from sdml.post import Post
from sdml.review.lists import hits
from sdml.review.lists.contact_blocking import block_contacts, offers
from sdml.review.lists.notices import notices
from sdml.review.lists.updates import last_sync
from sdml.review.web.context import desk, operator
from sdml.store.state.lists import list_entries, listings
from sdml.store.state.lists.listings import Listing
from sdml.text.reading import read

routes = Blueprint("lists", __name__)
routes.add_app_template_global(weight_of)
PAGE_SIZE, LAST_PAGE = 50, 100_000
MOST_SINGLED_OUT = 5
MOST_ON_A_POST = 12
LARGEST_ID = 2**53


class ContactsToBlock(msgspec.Struct):
    contacts: list[str]


@routes.get("/lists")
def page() -> str:
    if "entry" not in request.args:
        return _page()
    listing = _listing(request.args.get("entry", 0, type=int))
    return _page(opened=listing, preview=hits.preview(desk().storage, listing.entry))


@routes.post("/lists")
def change() -> ResponseReturnValue:
    form, state = request.form, desk().storage.state
    if form.get("step") in ("remove", "restore"):
        entry = _listing(form.get("id", 0, type=int)).entry
        with state.write() as connection:
            if entry.source:
                list_entries.set_muted(connection, entry.id, form["step"] == "remove")
            elif form["step"] == "remove":
                list_entries.remove(connection, entry)
        return redirect(url_for(".page", q=form.get("q") or None, source=form.get("source") or None), 303)
    try:
        entry = make_entry(form["kind"], form["value"], form["action"], form.get("site", ""))
    except SdmlError as refusal:
        return _page(error=str(refusal)), 400
    with state.write() as connection:
        standing = listings.find(connection, entry)
        # If the form or the lists changed after the preview, the operator has not seen what they confirm.
        if form.get("step") == "add" and form.get("seen", _seen(entry, None)) == _seen(entry, standing):
            list_entries.add(connection, entry, operator())
            return redirect(url_for(".page"), 303)
    preview = hits.preview(desk().storage, entry)
    said = notices(form["kind"], preview, standing)
    if outdated := form.get("step") == "add":
        said.insert(0, "Nothing was added, because this is not what you last previewed. Look again first.")
    needless = standing and standing.entry.action == entry.action
    shown = _page(preview=preview, notices=said, seen=not needless and _seen(entry, standing))
    return shown, 409 if outdated else 200


@routes.post("/lists/contacts")
def block() -> ResponseReturnValue:
    """The page names the contacts that it showed, so that an edit meanwhile cannot slip another in."""
    try:
        asked = msgspec.convert(request.get_json(), ContactsToBlock)
    except msgspec.ValidationError as error:
        abort(400, str(error))
    return jsonify(message=block_contacts(desk().storage, asked.contacts, operator()))


@routes.app_template_global()
def lists_on(post: Post) -> dict[str, Any]:
    reading = read(post)
    matching = desk().model.lists.get().matching(reading)
    ids = [entry.id for entry in sorted(matching, key=lambda entry: entry.source)[:MOST_ON_A_POST]]
    with desk().storage.state.read() as connection:
        return {"listings": listings.by_ids(connection, ids), "offers": offers(connection, reading)}


def _page(**shown: object) -> str:
    state, asked = desk().storage.state, request.args
    desk().model.lists.get()  # which counts the hits of any new labels
    number = min(max(asked.get("page", 1, type=int), 1), LAST_PAGE)
    text, source = asked.get("q", "").strip()[:LONGEST_ENTRY], asked.get("source", "")
    with state.read() as connection:
        only = "" if source == "own" else source or None
        found = listings.search(connection, text, only, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
        if not (text or source or number > 1 or shown):
            shown["noisiest"] = listings.noisiest(connection, MOST_SINGLED_OUT)
            shown["cut_off"] = listings.cut_off(connection, MOST_SINGLED_OUT)
        sizes = listings.sizes(connection)
    return render_template(
        "lists.html",
        form=request.values,
        kinds=KINDS,
        actions=ACTIONS,
        listings=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        page=number,
        query={"q": text or None, "source": source or None},
        sizes={name or "own": sizes[name] for name in ("", *IMPORTED_LISTS) if name in sizes},
        synced_at=last_sync(state),
        **shown,
    )


def _listing(id: int) -> Listing:
    with desk().storage.state.read() as connection:
        found = listings.by_ids(connection, [id]) if 0 < id < LARGEST_ID else []
    if not found:
        abort(404, "That entry is no longer on the lists.")
    return found[0]


def _seen(entry: ListEntry, standing: Listing | None) -> str:
    return f"{entry.action} {entry.identity} {standing and standing.entry.id}".encode().hex()
