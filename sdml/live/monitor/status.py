"""The daemon, the quota, the queue, the corpus and the model, at a glance."""

import time

import msgspec

from sdml.clock import duration
from sdml.live.monitor.reporter import unchecked_in_words
from sdml.live.upkeep import warnings
from sdml.settings import Settings
from sdml.store.corpus import labelled
from sdml.store.database import Storage
from sdml.store.models.prepared import active_model
from sdml.store.state.daemon.daemon_state import Problem, is_daemon_running, read_status
from sdml.store.state.daemon.limiter import Limiter
from sdml.store.state.posts import scanned

ASTRAY = (
    "A daemon is running, but has stored nothing in this database. Unless it is just starting or stopping, "
    "the file was deleted or replaced: restart the daemon."
)


class Overview(msgspec.Struct, kw_only=True):
    """Ages and delays are in seconds, and null where there is nothing to measure."""

    running: bool
    uptime: float | None
    feed_age: float | None
    queue: int
    queue_delay: float | None
    unchecked_share: float
    has_key: bool
    quota_remaining: int
    quota_max: int
    quota_spendable: int
    posts: int
    flags: int
    corpus_spam: int
    corpus_ham: int
    model: int | None  # null with the starter model alone
    model_age: float | None
    problems: dict[Problem, str]


def overview(settings: Settings, storage: Storage) -> Overview:
    now, status, model = time.time(), read_status(storage.state), active_model(storage)
    live = status if status and status.running else None
    quota = Limiter(storage.state, settings.stackexchange).quota()
    with storage.state.read() as connection:
        posts, flags = scanned.sizes(connection)
    with storage.corpus.read() as connection:
        sizes = labelled.sizes(connection)
    problems = dict(live.problems) if live else {}
    problems |= {problem: warning for problem, warning in warnings(storage, now).items() if warning}
    if not live and is_daemon_running(storage.state):
        problems["storage"] = ASTRAY
    return Overview(
        running=live is not None,
        uptime=now - live.started_at if live else None,
        feed_age=now - status.last_event_at if status and status.last_event_at else None,
        queue=status.queue if status else 0,
        queue_delay=live.queue_delay if live else None,
        unchecked_share=status.unchecked_share if status else 0,
        has_key=quota.keyed,
        quota_remaining=quota.remaining,
        quota_max=quota.maximum,
        quota_spendable=quota.spendable,
        posts=posts,
        flags=flags,
        corpus_spam=sizes["spam"],
        corpus_ham=sizes["ham"],
        model=model.id if model else None,
        model_age=now - model.created_at if model else None,
        problems=problems,
    )


def in_words(state: Overview, *, starter: bool) -> list[tuple[str, str]]:
    daemon = (
        "not running; start it with 'sdml run'"
        if state.uptime is None
        else f"running for {duration(state.uptime)}"
    )
    delay = f", the oldest for {duration(state.queue_delay)}" if state.queue_delay else ""
    quota = f"{state.quota_remaining:,} of {state.quota_max:,} left; sdml may use {state.quota_spendable:,}"
    if state.model_age is not None:
        model = f"number {state.model}, built {duration(state.model_age)} ago"
    else:
        model = "the starter model" if starter else "none; run 'sdml refresh'"
    unchecked = unchecked_in_words(state.unchecked_share) if state.unchecked_share >= 0.005 else "none"
    return [
        ("Daemon", daemon),
        ("Feed", "no event yet" if state.feed_age is None else f"last event {duration(state.feed_age)} ago"),
        ("Queue", f"{state.queue:,} waiting{delay}"),
        ("Quota", quota if state.has_key else f"{quota} (no key)"),
        ("Unchecked", unchecked),
        ("Stored", f"{state.posts:,} scanned, {state.flags:,} flagged"),
        ("Corpus", f"{state.corpus_spam:,} spam, {state.corpus_ham:,} ham"),
        ("Model", model),
        *(("Problem", message) for message in state.problems.values()),
    ]
