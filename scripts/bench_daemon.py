"""Measure the real `sdml run` over real sockets, against the stand-in with ample quota.

preview: the time from sending a frame until another process can read its flag, amid ordinary traffic.
soak: whether any of many events is lost, and the daemon's memory as they pass.
"""

import argparse
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from sdml.demo.player import invented
from sdml.demo.stackexchange import StandIn
from sdml.live.schedule.traffic import SITES
from sdml.post import Post
from sdml.sources.files import read_posts

HOSTS = ["stackoverflow.com", *(f"site{rank}.example" for rank in range(1, SITES))]
ZIPF = [1 / rank for rank in range(1, SITES)]
SHARES = [0.45, *(0.55 * share / sum(ZIPF) for share in ZIPF)]
SPAM = next(post for post in invented().posts if "Keto" in (post.title or ""))


@contextmanager
def daemon():
    with TemporaryDirectory() as folder, StandIn(quota=10**8) as stand_in:
        config, log = Path(folder, "config.toml"), Path(folder, "log")
        config.write_text(
            'database = "sdml.db"\nweb.listen = "127.0.0.1:0"\n[stackexchange]\nkey = "invented"\n'
            f'websocket_url = "{stand_in.websocket_url}"\napi_url = "{stand_in.api_url}"\n'
        )
        started = time.monotonic()
        command = [sys.executable, "-m", "sdml", "--config", config, "run"]
        with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
            try:
                while not (stand_in.subscribers and "page=" in log.read_text()):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.02)
                print(f"ready in {time.monotonic() - started:.1f} s")
                with closing(sqlite3.connect(Path(folder, "sdml.db"))) as database:
                    yield stand_in, database, log.read_text().split("page=")[1].split()[0]
            finally:
                stopping = time.monotonic()
                process.terminate()
                print(f"SIGTERM: exit {process.wait()} in {time.monotonic() - stopping:.1f} s")


def traffic(texts, ids, rng):
    """New questions without end, 1% of them spam."""
    for id in ids:
        text = SPAM if rng.random() < 0.01 else rng.choice(texts)
        [site] = rng.choices(HOSTS, SHARES)
        reputation = 1 if text is SPAM or rng.random() < 0.3 else 500
        yield Post(site=site, id=id, title=text.title, body=f"{text.body}<p>{id}</p>", reputation=reputation)


def preview(options, texts):
    rng, ids, latencies = random.Random(1), count(1), []
    background = traffic(texts, ids, rng)
    with daemon() as (stand_in, database, _):
        for _flag in range(options.flags):
            stand_in.publish(next(background))
            time.sleep(rng.uniform(0, 0.3))
            post = replace(SPAM, id=next(ids))
            frame, sent = stand_in.add(post), time.perf_counter()
            stand_in.send(frame)
            flagged = "SELECT 1 FROM posts WHERE site = ? AND id = ? AND flagged_at"
            while not database.execute(flagged, (post.site, post.id)).fetchall():
                time.sleep(0.0005)
            latencies.append(1000 * (time.perf_counter() - sent))
        cuts = statistics.quantiles(latencies, n=100)
        print(
            f"frame to flag: median {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms, worst {max(latencies):.1f} ms"
        )


def metrics(url):
    families = text_string_to_metric_families(requests.get(f"{url}metrics", timeout=30).text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def soak(options, texts):
    recent = deque()
    with daemon() as (stand_in, database, url):
        started = time.monotonic()
        for sent, post in enumerate(islice(traffic(texts, count(1), random.Random(1)), options.events), 1):
            time.sleep(max(started + sent / options.rate - time.monotonic(), 0))
            stand_in.publish(post)
            recent.append(post)
            if len(recent) > 600 * options.rate:  # keeps the stand-in itself small
                stand_in.delete(recent.popleft())
            if sent % (options.events // 10) == 0:
                now = metrics(url)
                print(
                    f"{sent:7} events in {time.monotonic() - started:4.0f} s: "
                    f"{now['process_resident_memory_bytes'] / 1e6:.0f} MB, "
                    f"{now['sdml_queue_events']:.0f} queued, "
                    f"{now['process_cpu_seconds_total']:.0f} s of CPU",
                    flush=True,
                )
        deadline = time.monotonic() + 300
        while metrics(url)["sdml_checked_total"] < options.events and time.monotonic() < deadline:
            time.sleep(1)
        [[full]] = database.execute("SELECT count(*) FROM posts WHERE stage = 'full'")
        print(f"lost {options.events - full}, violations {len(stand_in.api.violations)}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["preview", "soak"], nargs="?", help="by default, both")
    parser.add_argument(
        "--posts", help="a file of ordinary posts to take texts from, in place of invented ones"
    )
    parser.add_argument("--flags", type=int, default=250, help="for preview")
    parser.add_argument("--events", type=int, default=10_000, help="for soak")
    parser.add_argument("--rate", type=float, default=200, help="events a second, for soak")
    options = parser.parse_args()
    given = read_posts(options.posts) if options.posts else (p for p in invented().posts if p.reputation > 1)
    texts = [post for post in given if isinstance(post, Post) and post.kind == "question"]
    for measure in (preview, soak):
        if options.measure in (None, measure.__name__):
            measure(options, texts)


if __name__ == "__main__":
    main()
