"""Months of the daemon's life, and the promises that are checked at their end."""

import ctypes
import gc
import random
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog
from prometheus_client import REGISTRY

from sdml.clock import DAY, HOUR
from sdml.demo.metasmoke import MetasmokeStandIn
from sdml.demo.stackexchange import StandIn
from sdml.store.state.review import labels
from simulation.clock import Clock
from simulation.incidents import Incidents
from simulation.rig import Rig
from simulation.world import SITES, World

START = 1_767_268_800  # noon on 1 January 2026
# How many days lie between incidents of each kind, on average. Each happens at least once.
INCIDENTS = {"dropped_feed": 2, "bad_replies": 3, "spent_quota": 12, "block": 10, "backup": 15}
INCIDENTS |= {"clock_back_an_hour": 20, "clock_a_month_ahead": 20}
# These stay out of the last third, so that one process lives long enough to show a leak.
RESTARTS = {"restart": 10, "kill": 10, "reboot": 30}
# A flag or a label is kept for good, with its text and its place in the search index.
BYTES_A_KEPT_POST = 8_000
LEVEL = 1.1  # growth over the last third that still counts as level
# The requests are capped in proportion to the traffic, so that they must be rationed as in real life.
CONFIG = """database = "sdml.db"
daemon = {{ keep_days = 4, stall_seconds = 1e6 }}
metasmoke = {{ key = "{metasmoke.key}", url = "{metasmoke.url}", follow = false }}
[stackexchange]
key = "invented"
websocket_url = "{feed.websocket_url}"
api_url = "{feed.api_url}"
max_requests_per_day = {cap}
"""


class Sizes(NamedTuple):
    day: int
    memory: float  # bytes, as are the three files
    state: int
    corpus: int
    models: int
    jobs: int
    kept: int  # posts that are flagged or labelled


@dataclass
class Outcome:
    faults: list[str] = field(default_factory=list)  # every broken promise
    counts: Counter = field(default_factory=Counter)
    sizes: list[Sizes] = field(default_factory=list)


def simulate(folder, *, days, posts_a_day, nights_a_model, seed):
    """Every night fetches. Only one in `nights_a_model` goes on to build a model, which is slow."""
    rng, outcome = random.Random(seed), Outcome()
    with ExitStack() as stack:
        clock = stack.enter_context(Clock(START).installed())
        feed = stack.enter_context(StandIn(clock=lambda: clock.true))
        metasmoke = stack.enter_context(MetasmokeStandIn())
        feed.network.sites = {site: {} for site in SITES}
        (config := folder / "config.toml").write_text(
            CONFIG.format(feed=feed, metasmoke=metasmoke, cap=100 + 5 * posts_a_day)
        )
        flags, shown = stack.enter_context(_watching_logs(outcome)), _watching_replies(feed.api, outcome)
        rig = Rig(config, feed, clock, tick=2 * HOUR)
        world = World(rig, metasmoke, rng, spam_share=0.04)
        incidents = Incidents(rig, world, rng, stack)
        rig.nightly = _nightly(rig, incidents, nights_a_model, outcome)
        stack.callback(rig.start().stop)
        world.open()
        _plan(world, incidents, days, rng)
        for day in range(1, days + 1):
            world.plan_day(posts_a_day)
            world.run_until(START + day * DAY)
            feed.heard.clear(), metasmoke.requests.clear()
            if day % (days // 6) == 0:
                outcome.sizes.append(_sizes(folder, day))
        world.run_until(START + (days + 1.2) * DAY)  # for a spent quota to be reset
        outcome.faults += [*incidents.faults, *_broken_promises(rig, world, incidents, flags, shown)]
        outcome.counts.update(incidents.happened, posts=world.posts, labels=len(world.labels))
        outcome.counts.update({"spam": len(world.spam), "spam shown": len(shown & world.spam.keys())})
        outcome.counts.update({"honest flagged": len(flags.keys() - {p.link for p in world.spam.values()})})
    return outcome


def _plan(world, incidents, days, rng):
    for kinds, until in ((INCIDENTS, days - 1), (RESTARTS, 2 * days / 3 - 1)):
        for name, between in kinds.items():
            for _ in range(max(round(until / between), 1)):
                world.later(rng.uniform(1, until) * DAY, incidents.happen, name)
    for share, name in ((0.25, "rollback"), (0.5, "release"), (0.6, "upgrade")):
        world.later(share * days * DAY, incidents.happen, name)


def _nightly(rig, incidents, nights_a_model, outcome):
    def refresh(_command, _stop):
        counts, is_held = outcome.counts, incidents.held_model is not None
        counts["nights"] += 1
        if (counts["nights"] - 1) % nights_a_model and (
            not is_held or counts["models built under a rollback"]
        ):
            return rig.command("fetch")
        newest = incidents.newest_model()
        ending = rig.command("refresh")
        built = int(incidents.newest_model() != newest)
        counts.update({"models built": built, "models built under a rollback": built * is_held})
        return ending

    return refresh


@contextmanager
def _watching_logs(outcome):
    """Yields how often each link was logged as a flag."""
    flags, earlier = Counter(), structlog.get_config()

    def watch(_logger, _level, entry):
        if entry["event"] == "flag":
            flags[entry["link"]] += 1
        if entry.get("exc_info") or entry["event"] in ("worker problem", "storage problem", "post set aside"):
            outcome.faults.append(f"The daemon logged {entry}.")
        raise structlog.DropEvent

    structlog.configure(processors=[watch])
    yield flags
    structlog.configure(**earlier)


def _watching_replies(api, outcome):
    """The keys of the posts that the API shows the daemon, as they come."""
    shown, answer = set(), api.answer

    def watch(request):
        reply = answer(request)
        outcome.counts.update(requests=1, backoffs=int("backoff" in reply))
        for item in reply.get("items", ()) if "state" in request.query and not request.spoiled else ():
            ids = [item["question_id"], *(each["answer_id"] for each in item.get("answers", ()))]
            shown.update(f"{request.query['site']}/{id}" for id in ids)
        return reply

    api.answer = watch
    return shown


def _broken_promises(rig, world, incidents, flags, shown):
    for key, post in world.spam.items():
        item, times = rig.desk.stored(post.site, post.id), flags[post.link]
        if times > 1 or ((key in shown or key in world.lasting) and not (times and item and item.flagged_at)):
            yield f"{post.link} was flagged {times} times. The API showed it: {key in shown}."
    with rig.storage.state.read() as connection:
        stored = {key: each.label for key, each in labels.standing(connection).items()}
    yield from (
        f"The label of {key} was lost." for key, label in world.labels.items() if stored.get(key) != label
    )
    # One refused call is the only way to learn that other tools have spent the quota.
    violations = rig.stand_in.api.violations
    if any("backoff" in each for each in violations) or len(violations) > incidents.happened["spent_quota"]:
        yield f"The API's limits were broken: {violations}."
    if rig.healthz() != 200 or rig.daemon.reporter.status().queue:
        yield f"The daemon did not end well: {rig.daemon.reporter.status()}."


def still_growing(sizes):
    """What has not levelled off in the last third. The corpus is left out: it keeps every report."""
    before, after = sizes[-3], sizes[-1]
    allowed = {"state": BYTES_A_KEPT_POST * (after.kept - before.kept), "jobs": 30}
    return [
        f"{name} grew from {getattr(before, name):,.0f} to {getattr(after, name):,.0f}."
        for name in ("memory", "state", "models", "jobs")
        if getattr(after, name) > LEVEL * getattr(before, name) + allowed.get(name, 0)
    ]


def _sizes(folder, day):
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    files = []
    for name in ("sdml.db", "sdml.corpus.db", "sdml.models.db"):
        with closing(sqlite3.connect(folder / name)) as file:
            files.append(
                file.execute(
                    "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                ).fetchone()[0]
            )
    with closing(sqlite3.connect(folder / "sdml.db")) as state:
        [[jobs]] = state.execute("SELECT count(*) FROM jobs")
        [[kept]] = state.execute("SELECT count(*) FROM posts WHERE flagged_at OR label IS NOT NULL")
    return Sizes(day, REGISTRY.get_sample_value("process_resident_memory_bytes") or 0, *files, jobs, kept)
