import os
import shutil
import time
from contextlib import ExitStack

import pytest
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from sdml.demo.stackexchange import StandIn
from sdml.model.score import Score
from sdml.post import Post
from sdml.review.desk import Desk
from sdml.review.service import review_service
from sdml.settings.load import load_settings
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.posts import recording, scanned, search

CHROMIUM_FLAGS = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
PATIENCE_SECONDS = 30
# Invented posts, each worded unlike the others.
TOPICS = (
    ("Buy cheap weight loss pills", "Burn fat fast with this natural supplement. Order your free trial now."),
    ("Printer helpline, toll free", "Call our certified technicians for instant customer support, all day."),
    (
        "Love spell specialist baba",
        "Get your ex back with powerful vashikaran from a world famous astrologer.",
    ),
    ("Watch the final live stream", "Online HD coverage of tonight's match, with no sign-up and no cable."),
    ("Anti aging skin cream review", "This serum removes wrinkles and dark circles, so you look younger."),
)


class Office:
    """A database that a test fills with scored posts, as the daemon would, and the page over it."""

    def __init__(self, sdml, closing):
        sdml.configure(web={"listen": "127.0.0.1:0"})
        self.sdml = sdml
        self.storage = Storage(sdml.database)
        self.scores = {}
        self._closing = closing
        closing.callback(self.storage.close)

    def scan(
        self, id, verdict="spam", *, p_spam=None, stage="full", at=None, withdrawn=False, clues=(), **fields
    ):
        title, text = TOPICS[(id - 1) % len(TOPICS)]
        usual = {"site": "superuser.com", "title": title, "body": f"<p>{text}</p>", "author": f"user{id}"}
        post = Post(id=id, **usual | {"reputation": 1} | fields)
        p_spam = p_spam or {"spam": 0.98, "unsure": 0.3, "ham": 0.001}[verdict]
        at = at or time.time()
        flagged_at = at if verdict == "spam" or withdrawn else None
        with self.storage.state.write() as connection:
            scan = scanned.Scan(
                post,
                Score(p_spam, 1 - p_spam, 0, verdict, tuple(clues)),
                stage,
                at - 0.5 * bool(flagged_at),
                flagged_at,
            )
            recording.record(connection, [scan], at)
        self.scores[post] = scan.score
        return post

    def delete(self, post):
        with self.storage.state.write() as connection:
            scanned.set_deleted(connection, post.site, [post.id], True)

    def labels(self):
        with self.storage.state.read() as connection:
            return {
                item.post.id: item.label for item in search.find(connection, search.Filter()) if item.label
            }

    def log(self):
        with self.storage.state.read() as connection:
            return connection.exec_driver_sql("SELECT id, label FROM labels ORDER BY revision").all()

    def desk(self):
        settings = load_settings(self.sdml.config)
        return Desk(settings, self.storage, CurrentModel(self.storage, settings.model))

    def serve(self, mounts=None):
        desk = self.desk()
        return self._closing.enter_context(
            review_service(desk.settings, self.storage, desk.model, mounts or {}, problems=dict)
        )


@pytest.fixture(scope="session", autouse=True)
def templates_compiled_once(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        cache = FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
        patch.setattr(Flask, "jinja_options", {"bytecode_cache": cache})
        yield


@pytest.fixture
def office(sdml):
    with ExitStack() as closing:
        yield Office(sdml, closing)


@pytest.fixture
def pinned_scores(office, monkeypatch):
    """Opening a post scores it afresh. This keeps the verdicts that a test made up, beside the real clues."""
    real = flags.score

    def pinned(scorer, posts, *context, **options):
        scores = zip(posts, real(scorer, posts, *context, **options), strict=True)
        return [replace(office.scores.get(post, score), clues=score.clues) for post, score in scores]

    monkeypatch.setattr(flags, "score", pinned)


@pytest.fixture
def network(sdml):
    with StandIn() as stand_in:
        sdml.configure(stackexchange={"api_url": stand_in.api_url, "websocket_url": stand_in.websocket_url})
        yield stand_in


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.05)
        return result

    return wait


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("browser tests need Chromium on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS.split())


@pytest.fixture
def tab(browser):
    """Opens a tab in a browser of its own. A script error or a breach of the page's policy fails the test."""
    faults = []
    with ExitStack() as closing:

        def opened(**options):
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            page = closing.enter_context(context).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            return page

        yield opened
    assert not faults


@pytest.fixture
def page(tab):
    return tab()
