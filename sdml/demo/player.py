"""Playing posts through the stand-in, to a real daemon in a throwaway database."""

import threading
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import count
from pathlib import Path
from re import match
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from sdml.demo.stackexchange import StandIn
from sdml.live.monitor.health import Health
from sdml.live.schedule.jobs import Timing
from sdml.post import Post
from sdml.settings import Settings
from sdml.settings.live import HOST_PATTERN, StackExchangeSettings
from sdml.settings.review import WebSettings
from sdml.store.backup import copy_file
from sdml.store.database import Storage

TIMING = Timing(settle=1, first_watch=4, status=1, sample=5)
UNKNOWN_SITE = "unknown.example"
SECONDS_UNTIL_DELETED = 3
MOST_UNCHECKED = 5_000


class Script(NamedTuple):
    posts: Sequence[Post]
    deleted: frozenset[str] = frozenset()  # the keys of posts that moderators remove soon after


def invented() -> Script:
    """The invented posts that come with sdml. An answer belongs to the last question on its site."""
    posts: list[Post] = []
    deleted = set()
    questions: dict[str, Post] = {}
    for number, fields in enumerate(
        tomllib.loads((files("sdml.demo") / "invented.toml").read_text("utf-8"))["post"]
    ):
        is_deleted = fields.pop("deleted", False)
        # Far above any real id, so that no link on the page leads to someone's real post.
        post = Post(id=900_000_000 + number, author_id=900_000_000 + number, **fields)
        if post.title:
            questions[fields["site"]] = post
        else:
            question = questions[fields["site"]]
            post = replace(post, kind="answer", question_id=question.id, title=question.title)
        posts.append(post)
        deleted |= {post.key} if is_deleted else set()
    return Script(posts, frozenset(deleted))


def playable(given: Iterable[Post]) -> Script:
    """Any posts, with the sites, ids and questions that they lack made up, and questions before answers."""
    posts = [
        replace(post, site=post.site if match(HOST_PATTERN, post.site or "") else UNKNOWN_SITE)
        for post in given
    ]
    fresh = count(1 + max((max(post.id or 0, post.question_id or 0) for post in posts), default=0))
    posts = [post if (post.id or 0) > 0 else replace(post, id=next(fresh)) for post in posts]
    answers = {(post.site, post.id) for post in posts if post.kind == "answer"}
    questions = {(post.site, post.id): post for post in posts if post.kind == "question"}
    ordered: dict[str, Post] = {}
    for post in posts:
        if post.kind == "answer":
            thread = post.site, post.question_id
            if (post.question_id or 0) <= 0 or thread in answers:
                post = replace(post, question_id=next(fresh))
            elif question := questions.get(thread):
                ordered.setdefault(question.key, question)
        ordered[post.key] = post
    return Script(list(ordered.values()))


@contextmanager
def stage(
    own: Settings, own_storage: Storage, web: WebSettings
) -> Iterator[tuple[StandIn, Settings, Storage]]:
    """A stand-in, and settings and storage that reach nothing else. Only the user's model is copied."""
    with (
        TemporaryDirectory(prefix="sdml-demo-", ignore_cleanup_errors=True) as folder,
        StandIn(quota=10**6) as stand_in,
    ):
        settings = Settings(
            database=Path(folder, "demo.db"),
            stackexchange=StackExchangeSettings(
                key="invented-key", websocket_url=stand_in.websocket_url, api_url=stand_in.api_url
            ),
            model=own.model,
            daemon=replace(own.daemon, stall_seconds=1e6, poll_stack_overflow=False),
            web=web,
        )
        with closing(Storage(settings.database)) as storage:
            if own_storage.models.path.exists():
                copy_file(own_storage.models, storage.models.path)
            yield stand_in, settings, storage


def play(script: Script, stand_in: StandIn, health: Health, rate: float) -> None:
    """Publish `rate` posts a second. Returns when the daemon has checked them all."""

    def wait_until(condition: Callable[[], object]) -> None:
        while not condition():
            time.sleep(0.02)

    def checked() -> int:
        counts = health.counts()
        return counts["checked"] + counts["dropped"]

    wait_until(lambda: stand_in.subscribers)
    started = time.monotonic()
    for played, post in enumerate(script.posts):
        wait_until(lambda: played - checked() < MOST_UNCHECKED)  # noqa: B023 (it is called at once)
        time.sleep(max(started + played / rate - time.monotonic(), 0))
        stand_in.publish(post)
        if post.key in script.deleted:
            removal = threading.Timer(SECONDS_UNTIL_DELETED, stand_in.delete, [post])
            removal.daemon = True
            removal.start()
    wait_until(lambda: checked() >= len(script.posts))
