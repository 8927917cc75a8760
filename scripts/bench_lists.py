"""The figures in docs/lists.md.

    python scripts/bench_lists.py CORPUS_FOLDER LISTS_FOLDER [--only PART]... [--reference POSTS]

LISTS_FOLDER holds SmokeDetector's six list files. Nothing here uses the network.
"""

import argparse
import codecs
import logging
import os
import random
import re
import shutil
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import requests
from harness import Sdml, is_spam, load, write
from msgspec.structs import replace

from sdml.lists.parsing import make_entry
from sdml.review.lists import hits
from sdml.review.service import review_service
from sdml.settings.load import load_settings
from sdml.sources.list_files import read_paths
from sdml.store.corpus import labelled
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.lists import list_entries, listings
from sdml.text.reading import read

sys.path.append(str(Path(__file__).parent.parent / "tests" / "lists"))
from plain_lists import PlainLists

PREVIEWS = [
    ("domain", "pills.example"),
    ("domain", "github.com"),
    ("link", "youtube.com/@pills"),
    ("phrase", "free trial"),
    ("phrase", "the"),
    ("regex", r"baba\W?ji"),
    ("regex", r"\d{3}-\d{4}"),
    ("number", "1-800-555-0199"),
    ("author", "Eve"),
]


class Home:
    """An installation with some lists, and a scorer that stays up as the daemon's does."""

    def __init__(self, folder, lists=None, like=None):
        if like:
            like.storage.close()
            shutil.copytree(like.sdml.folder, folder)
        self.sdml = Sdml(folder, starter=True)
        self.settings = load_settings(self.sdml.config)
        self.storage = Storage(self.settings.database)
        self.model = CurrentModel(self.storage, self.settings.model)
        self.model.get()
        seconds = processor_seconds(self.sdml, "lists", "import", lists) if lists else 0
        self.model.lists.settled()
        with self.storage.state.read() as connection:
            self.name = f"{sum(listings.sizes(connection).values()):,} entries"
        if lists and not like:
            print(f"Importing {self.name}: {seconds:.1f} s")


def tripled(lists, folder):
    """Lists of today's size. A plain entry's copies are other words, and any other's are just as slow."""
    shutil.copytree(lists, folder)
    file = folder / "watched_keywords.txt"
    entries = [
        line.split("\t")[-1]
        for text in read_paths([lists])
        if "keywords" in text.name or "websites" in text.name
        for line in text.text.split("\n")
        if line and line[0] != "#"
    ]
    with file.open("a", encoding="utf-8") as more:
        for entry in entries:
            plain = re.fullmatch(r"(?:[\w-]|\\\.)+", entry)
            for copy in (
                (codecs.encode(entry, "rot13"), f"my{entry}") if plain else (f"{entry}(?#2)", f"{entry}(?#3)")
            ):
                more.write(f"1600000000\tbench\t{copy}\n")
    return folder


def agreement(home, corpus, lists, count):
    plain = PlainLists({text.source: text.text for text in read_paths([lists]) if text.source})
    rng, names = (
        random.Random(1),
        ("reported", "comments/train", "titles/train", "web-spam", "ordinary/train"),
    )
    posts = [post for name in names for post in rng.sample(load(corpus, name), count // len(names))]
    hit = missed = extra = 0
    for post in posts:
        expected = plain.hits(post)
        found = {(entry.source, entry.value) for entry in home.model.lists.get().matching(read(post))}
        hit, missed, extra = (
            hit + bool(expected),
            missed + bool(expected - found),
            extra + bool(found - expected),
        )
        if found != expected:
            print(f"  {post.key}: missed {expected - found}, added {found - expected}"[:200])
    print(f"Plain reference: {len(posts)} posts, {hit} hit; a hit missed on {missed}, added on {extra}")


def processor_seconds(sdml, *arguments):
    before = os.times()
    sdml(*arguments)
    return sum(os.times()[2:4]) - sum(before[2:4])


def speed(homes, corpus):
    """Authors count as new, so no list is skipped. The first 500 posts compile the regexes in common use."""
    readings = [read(replace(post, reputation=1)) for post in load(corpus, "ordinary/test")[::8]]
    one = write(homes[0].sdml.folder / "one.jsonl", [readings[0].post])
    starts = [min(processor_seconds(home.sdml, "score", one) for _ in range(3)) for home in homes]
    for home, start in zip(homes[1:], starts[1:], strict=True):
        lists, times = home.model.lists.get(), []
        for reading in readings:
            began = time.process_time()
            lists.matching(reading)
            times.append(1000 * (time.process_time() - began))
        times = times[500:]
        print(
            f"{home.name}: {np.mean(times):.1f} ms a post, p99 {np.percentile(times, 99):.0f} ms; "
            f"start-up +{start - starts[0]:.2f} s"
        )


def changes(home):
    """How long a change takes to reach a scorer that is in use, and the longest that the scorer waits."""
    with home.storage.state.write() as connection:
        list_entries.add(connection, make_entry("phrase", "zorblax", "block"), "bench")
    began = time.perf_counter()
    before = home.model.lists.get()
    print(f"One new entry reaches a running scorer in {1000 * (time.perf_counter() - began):.0f} ms")
    with home.storage.state.write() as connection:
        connection.exec_driver_sql("DELETE FROM list_entries WHERE id % 1000 = 0")
    times = [time.perf_counter()]
    while home.model.lists.get().indexes[0] is before.indexes[0]:
        time.sleep(0.001)
        times.append(time.perf_counter())
    print(
        f"A change throughout {home.name} takes {times[-1] - times[0]:.2f} s; "
        f"the longest wait is {1000 * np.diff(times).max():.0f} ms"
    )


def runaway(home, corpus):
    with home.storage.state.write() as connection:
        list_entries.add(connection, make_entry("regex", "(?:a|aa)+$", "watch"), "bench")
    post = replace(load(corpus, "web-spam")[0], body="a" * 30_000 + "!")
    lists, reading, began = home.model.lists.settled(), read(post), time.process_time()
    lists.matching(reading)
    print(f"30,000 characters that a regex never finishes: {1000 * (time.process_time() - began):.0f} ms")


def detection(without, with_lists, corpus):
    sets = {
        name: [replace(post, reputation=None) for post in load(corpus, name)]
        for name in ("ordinary/test", "comments/test", "reported")
    }
    posts = [post for each in sets.values() for post in each]
    flagged = [home.sdml.log_odds(posts) > 0 for home in (without, with_lists)]
    lists, names, spam = (
        with_lists.model.lists.get(),
        np.repeat(list(sets), list(map(len, sets.values()))),
        is_spam(posts),
    )
    print(f"{'% flagged':32}{'sdml':>8}{'with lists':>12}{'any entry hits':>16}")
    for name, label in [
        ("ordinary/test", "ham"),
        ("reported", "ham"),
        ("comments/test", "ham"),
        ("comments/test", "spam"),
        ("reported", "spam"),
    ]:
        chosen = np.flatnonzero((names == name) & (spam == (label == "spam")))
        listed = np.mean(
            [bool(lists.matching(read(posts[index]))) for index in chosen[:: 1 + len(chosen) // 2000]]
        )
        alone, both = (100 * each[chosen].mean() for each in flagged)
        print(f"{f'{name} {label} ({len(chosen):,})':32}{alone:8.3f}{both:12.3f}{100 * listed:16.1f}")


def pages(home, corpus):
    """On 100,000 stored posts: half in the corpus, and half scanned."""
    posts = [post for post in load(corpus, "ordinary/train", "ordinary/test") if post.body][:50_000]
    with home.storage.corpus.write() as connection:
        for start in range(0, len(posts), 2000):
            labelled.add(connection, posts[start : start + 2000])
    with home.storage.state.write() as connection:
        connection.exec_driver_sql(
            "INSERT INTO posts (site, id, kind, title, body, text_hash, stage, p_spam, verdict, "
            "seen_at, scored_at, clues) "
            "VALUES ('bench.example', ?, ?, ?, ?, '', 'full', 0, 'ham', 0, 0, '[]')",
            [(id, post.kind, post.title, post.body) for id, post in enumerate(posts)],
        )
    for kind, value in PREVIEWS:
        began = time.process_time()
        groups = hits.preview(home.storage, make_entry(kind, value, "block")).groups.values()
        found, checked = sum(len(group.hits) for group in groups), sum(group.checked for group in groups)
        print(f"Preview of {kind} {value}: {time.process_time() - began:.2f} s, {found:,} of {checked:,}")
    with review_service(home.settings, home.storage, home.model, {}, None) as url:
        for query in ("", "?page=1500", "?q=keto", "?q=nothing+like+it", "?source=watched_numbers"):
            visit = partial(requests.get, f"{url}lists{query}")
            took = min(timeit.repeat(visit, timer=time.process_time, number=1, repeat=4))
            print(f"/lists{query} with {home.name}: {1000 * took:.0f} ms")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("lists", type=Path)
    parser.add_argument("--only", action="append", choices=["agreement", "detection", "speed", "pages"])
    parser.add_argument("--reference", type=int, default=50, help="how many posts to check against it")
    asked = parser.parse_args()
    parts = set(asked.only or ["agreement", "detection", "speed", "pages"])
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        none = Home(folder / "none")
        real = Home(folder / "real", asked.lists)
        if "agreement" in parts:
            agreement(real, asked.corpus, asked.lists, asked.reference)
        if "detection" in parts:
            detection(none, real, asked.corpus)
        if parts & {"speed", "pages"}:
            large = Home(folder / "large", tripled(asked.lists, folder / "lists"), like=real)
        if "speed" in parts:
            speed([none, real, large], asked.corpus)
            changes(large)
            runaway(real, asked.corpus)
        if "pages" in parts:
            pages(large, asked.corpus)


if __name__ == "__main__":
    main()
