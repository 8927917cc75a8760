"""Playing posts through the stand-in, to a real daemon in a throwaway database."""

import threading
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from itertools import count
from pathlib import Path
from re import match
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec.structs import replace

from sdml.demo.cast import Cast, Scene
from sdml.demo.stackexchange import StandIn
from sdml.live.monitor.health import Health
from sdml.live.schedule.jobs import Timing
from sdml.pipeline.upgrade import current_model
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
    scenes: Mapping[str, Scene] = {}  # what the invented volunteers do about a post, by its key
    unannounced: frozenset[str] = frozenset()  # these appear together with a later post of their thread


class Theatre(NamedTuple):
    stand_in: StandIn
    settings: Settings
    storage: Storage
    cast: Cast | None


def invented() -> Script:
    """The invented posts that come with sdml. An answer belongs to the last question on its site."""
    posts: list[Post] = []
    deleted, scenes = set[str](), dict[str, Scene]()
    questions: dict[str, Post] = {}
    for number, fields in enumerate(
        tomllib.loads((files("sdml.demo") / "invented.toml").read_text("utf-8"))["post"]
    ):
        is_deleted, scene = fields.pop("deleted", False), fields.pop("scene", None)
        # Far above any real id, so that no link on the page leads to someone's real post.
        post = Post(id=900_000_000 + number, author_id=900_000_000 + number, **fields)
        if post.title:
            questions[fields["site"]] = post
        else:
            question = questions[fields["site"]]
            post = replace(post, kind="answer", question_id=question.id, title=question.title)
        posts.append(post)
        deleted |= {post.key} if is_deleted else set()
        scenes |= {post.key: Scene(**scene)} if scene else {}
    return Script(posts, frozenset(deleted), scenes)


def playable(given: Iterable[Post]) -> Script:
    """Any posts, a whole thread at a time, so that the daemon has the context that `score` has and no other.

    The sites and ids that they lack are made up. So is a missing question, which gets no text.
    """
    posts = [
        replace(post, site=post.site if match(HOST_PATTERN, post.site or "") else UNKNOWN_SITE)
        for post in given
    ]
    fresh = count(1 + max((max(post.id or 0, post.question_id or 0) for post in posts), default=0))
    posts = [post if (post.id or 0) > 0 else replace(post, id=next(fresh)) for post in posts]
    by_key = {post.key: post for post in posts}
    threads: dict[str, list[Post]] = {}
    for post in by_key.values():
        question = post
        if post.kind == "answer":
            parent = by_key.get(f"{post.site}/{post.question_id}")
            if (post.question_id or 0) <= 0 or (parent and parent.kind == "answer"):
                post, parent = replace(post, question_id=next(fresh)), None
            question = parent or Post(site=post.site, id=post.question_id)
        threads.setdefault(question.key, [question]).extend([post] * (post.kind == "answer"))
    return Script(
        [post for thread in threads.values() for post in thread],
        unannounced=frozenset(post.key for thread in threads.values() for post in thread[:-1]),
    )


@contextmanager
def stage(own: Settings, own_storage: Storage, web: WebSettings, *, with_cast: bool) -> Iterator[Theatre]:
    """Stand-ins, and settings and storage that reach nothing else. Only the user's model is copied."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="sdml-demo-", ignore_cleanup_errors=True))
        stand_in = stack.enter_context(StandIn(quota=10**6))
        settings = Settings(
            database=Path(folder, "demo.db"),
            stackexchange=StackExchangeSettings(
                key="invented-key", websocket_url=stand_in.websocket_url, api_url=stand_in.api_url
            ),
            model=own.model,
            daemon=replace(own.daemon, stall_seconds=1e6, poll_stack_overflow=False),
            web=web,
        )
        storage = stack.enter_context(closing(Storage(settings.database)))
        if own_storage.models.path.exists():
            current_model(own_storage, own.model)  # after an upgrade, only their own corpus can rebuild it
            copy_file(own_storage.models, storage.models.path)
        cast = stack.enter_context(Cast(settings, storage)) if with_cast else None
        yield Theatre(stand_in, cast.settings if cast else settings, storage, cast)


def play(script: Script, stage: Theatre, health: Health, rate: float) -> None:
    """Announce `rate` posts a second. Returns when the daemon has checked them all."""

    def wait_until(condition: Callable[[], object]) -> None:
        while not condition():
            time.sleep(0.02)

    def unchecked() -> int:
        counts = health.counts()
        return announced - counts["checked"] - counts["dropped"]

    stand_in, announced = stage.stand_in, 0
    wait_until(lambda: stand_in.subscribers)
    started = time.monotonic()
    for post in script.posts:
        if post.key in script.unannounced:
            stand_in.add(post)
            continue
        wait_until(lambda: unchecked() < MOST_UNCHECKED)
        time.sleep(max(started + announced / rate - time.monotonic(), 0))
        if stage.cast:
            stage.cast.enter(post, script.scenes.get(post.key))
        stand_in.publish(post)
        announced += 1
        if post.key in script.deleted:
            removal = threading.Timer(SECONDS_UNTIL_DELETED, stand_in.delete, [post])
            removal.daemon = True
            removal.start()
    wait_until(lambda: unchecked() <= 0)
