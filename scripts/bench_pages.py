"""Time every page of a real `sdml web` over a database of invented flags. The target is 100 ms."""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from sdml.model.score import Score
from sdml.post import Post
from sdml.store.database import Storage
from sdml.store.state.charcoal import reported
from sdml.store.state.daemon import daemon_state
from sdml.store.state.posts import recording, scanned
from sdml.store.state.review import labels

MONTH = 30 * 86400
CONFIG = """database = "sdml.db"
web.listen = "127.0.0.1:0"
stackexchange = { websocket_url = "ws://127.0.0.1:9/", api_url = "http://127.0.0.1:9/2.3" }
metasmoke.url = "http://127.0.0.1:9"
"""
PAGES = (
    "",
    "?show=unsure",
    "?show=unreported",
    "?site=site7.example",
    "posts/site0.example/0",
    "search",
    "search?page=200",
    "search?text=word1",
    "search?text=word19999+word2",
    "search?text=word1&verdict=spam",
    "search?text=word1&label=ham",
    "search?domain=shop77.example",
    "search?text=%22word1+word2%22",
    "search?text=毕业证",
    "search?site=site169.example&label=none",
    "search?verdict=withdrawn",
    "search?until=2001-01-01",
    "dashboard",
    "dashboard?span=month",
    "check",
)


def fill(storage: Storage, flags: int, ordinary: int) -> None:
    """A month of posts on 170 sites, with Zipf's law for sites and words. A tenth of the flags are judged."""
    rng, now, total = random.Random(0), time.time(), flags + ordinary
    zipf = list(accumulate(1 / rank for rank in range(1, 20_001)))
    words, sites = (
        [f"word{rank}" for rank in range(1, 20_001)],
        [f"site{rank}.example" for rank in range(170)],
    )
    flagged = set(rng.sample(range(total), flags))

    def scan(id: int) -> scanned.Scan:
        text = rng.choices(words, cum_weights=zipf, k=130)
        link = f'<a href="https://shop{rng.randrange(5000)}.example/">here</a>'
        site = rng.choices(sites, cum_weights=zipf[:170])[0] if id else sites[0]
        body = f"<p>{' '.join(text[8:])} {link}</p>"
        post = Post(site=site, id=id, title=" ".join(text[:8]), body=body, author=f"user{id}", reputation=1)
        at = now - MONTH * (1 - id / total)
        if id in flagged:
            return scanned.Scan(post, Score(0.98, 0.02, 3.9, "spam"), "full", at - rng.expovariate(0.2), at)
        return scanned.Scan(post, Score(0.3, 0.7, -0.8, "ham" if id % 100 else "unsure"), "full", at)

    for start in range(0, total, 1000):
        scans = [scan(id) for id in range(start, min(start + 1000, total))]
        with storage.state.write() as connection:
            recording.record(connection, scans, scans[-1].seen_at)
            reported.record(
                connection, {s.post.id + 1: rng.random() < 0.8 for s in scans if s.flagged_at}, now
            )
            for each in scans[::10]:
                if each.flagged_at:
                    label = "spam" if rng.random() < 0.95 else "ham"
                    labels.record(connection, each.post, label, who="bench")
    with storage.state.write() as connection:
        for age in range(0, MONTH, 60):
            levels = dict.fromkeys(daemon_state.Pulse.__struct_fields__, age % 97) | {"at": now - age}
            daemon_state.add_pulse(connection, daemon_state.Pulse(**levels), keep_from=0)


def milliseconds(session: requests.Session, url: str) -> float:
    started = time.perf_counter()
    session.get(url).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def cpu_milliseconds(pid: int) -> float:
    """The CPU time that a process has used, which a busy machine does not stretch. It needs Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pid: int) -> None:
    """On a new database the page first looks back over the last days' posts."""
    for _ in range(30):
        before = cpu_milliseconds(pid)
        time.sleep(2)
        if cpu_milliseconds(pid) - before < 100:
            return


def measure(folder: Path, flags: int, ordinary: int) -> None:
    config = folder / "config.toml"
    if not config.exists():
        fill(Storage(folder / "sdml.db"), flags, ordinary)
        config.write_text(CONFIG)
    command = [sys.executable, "-m", "sdml", "--config", str(config), "web"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as web, requests.Session() as session:
        try:
            url = re.search(r"http://\S+", web.stderr.readline())[0]
            session.get(url).raise_for_status()
            wait_until_idle(web.pid)
            print(f"{'page':45} first ms  median ms of 9 more  server CPU ms")
            for page in PAGES:
                first, before = milliseconds(session, url + page), cpu_milliseconds(web.pid)
                later = statistics.median(milliseconds(session, url + page) for _ in range(9))
                cpu = (cpu_milliseconds(web.pid) - before) / 9
                print(f"/{page:44} {first:8.0f} {later:20.0f} {cpu:14.0f}")
        finally:
            web.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", type=int, default=30_000)
    parser.add_argument("--ordinary", type=int, default=70_000, help="other scanned posts")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the database for the next run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        measure(options.keep or Path(scratch), options.flags, options.ordinary)
