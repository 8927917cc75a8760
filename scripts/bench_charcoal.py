"""How soon Charcoal's feedback changes a score, and what the dashboard's comparison costs."""

import random
import statistics
import string
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog
from msgspec.structs import replace

from sdml.clock import DAY
from sdml.demo.metasmoke import MetasmokeStandIn
from sdml.post import Post
from sdml.report import Feedback, Report
from sdml.review.charcoal.comparison import compare
from sdml.review.charcoal.teaching import teach
from sdml.review.charcoal.workers import charcoal_workers
from sdml.review.desk import Desk
from sdml.settings import Settings
from sdml.settings.data import MetasmokeSettings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.charcoal import heard
from sdml.workers import running

TRIALS = 10
REPORTS_A_MONTH = 9_000
chance = random.Random(0)


def invented_post(id: int) -> Post:
    """An answer of made-up words, which the model alone does not flag."""
    words = ("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(12))
    body = f"<p>You can set {' and then the '.join(words)} in the settings file.</p>"
    return Post(site="superuser.com", id=id, kind="answer", body=body, reputation=1)


def seconds_until(condition) -> float:
    started = time.monotonic()
    while not condition():
        assert time.monotonic() - started < 30, "the feedback had no effect"
        time.sleep(0.02)
    return time.monotonic() - started


def delays(desk: Desk, metasmoke: MetasmokeStandIn, id: int) -> tuple[float, float]:
    post = invented_post(id)
    repost = replace(post, id=id + 10**6)
    assert desk.explain(repost).verdict != "spam"
    row = metasmoke.report(post)
    metasmoke.give_feedback(row, "tpu-" if id % 2 else "tp")
    taught = seconds_until(lambda: desk.explain(repost).verdict == "spam")
    metasmoke.give_feedback(row, "fp-")
    return taught, seconds_until(lambda: desk.explain(repost).verdict != "spam")


def time_a_month(desk: Desk) -> None:
    state, now = desk.storage.state, time.time()
    with state.write() as connection:
        for id in range(1000, 1000 + REPORTS_A_MONTH):
            at = int(now - chance.uniform(0, 29 * DAY))
            post = replace(invented_post(id), label="spam")
            heard.hear_report(connection, Report(post=post, id=id, reported_at=at), now - 1)
            heard.hear_feedback(connection, Feedback(id=id, report_id=id, type="tpu-"), now - 1)
    started = time.process_time()
    teach(state, now)
    print(
        f"learning from one report: {(time.process_time() - started) / REPORTS_A_MONTH * 1000:.1f} ms of CPU"
    )
    started = time.process_time()
    compared = sum(map(len, compare(desk, now - 30 * DAY)))
    print(f"comparing {compared:,} confirmed posts: {(time.process_time() - started) * 1000:.0f} ms of CPU")


def main() -> None:
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with TemporaryDirectory() as folder, MetasmokeStandIn() as metasmoke:
        settings = Settings(
            database=Path(folder, "sdml.db"),
            metasmoke=MetasmokeSettings(key=metasmoke.key, url=metasmoke.url),
        )
        with closing(Storage(settings.database)) as storage:
            desk = Desk(settings, storage, CurrentModel(storage, settings.model))
            with charcoal_workers(desk, in_daemon=True) as workers, running(workers):
                seconds_until(lambda: metasmoke.subscribers)
                trials = [delays(desk, metasmoke, id) for id in range(1, TRIALS + 1)]
            for name, seconds in zip(("feedback", "a reversal"), zip(*trials, strict=True), strict=True):
                median, most = statistics.median(seconds), max(seconds)
                print(f"from {name} to a new verdict on a repost: median {median:.1f} s, most {most:.1f} s")
            time_a_month(desk)


if __name__ == "__main__":
    main()
