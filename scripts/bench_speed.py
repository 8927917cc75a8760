"""Time whole sdml processes beside scikit-learn, on posts made by varying the real ones.

python scripts/bench_speed.py CORPUS [--posts 100000] [--skip-svm]

The posts are for timing only. Each gets some new words and links, so the vocabulary keeps growing.
"""

import argparse
import itertools
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from harness import Sdml, load, timed, write
from msgspec.structs import replace

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
SPAM_SHARE = 0.3
_LONG_WORD = re.compile(r"(?<= )[a-z]{6,}(?= )")


def varied(corpus):
    """An endless stream of labelled posts. The spam bodies are runs of real spam titles."""
    chance = random.Random(0)
    ham = load(corpus, "ordinary/train", "ordinary/test")
    titles = [post.title for post in load(corpus, "titles/train") if post.label == "spam"]
    for number in itertools.count(1):
        post, tag = chance.choice(ham), "".join(chance.choices("bcdfgklmnprstvaeiou", k=4))
        if chance.random() < SPAM_SHARE:
            start = chance.randrange(len(titles) - 20)
            body = (
                f'<p>{". ".join(titles[start : start + 18])} <a href="https://{tag}.example/buy">here</a></p>'
            )
            post = replace(post, title=titles[start], body=body, label="spam")
        body = _LONG_WORD.sub(lambda word, tag=tag: word[0] + tag, post.body, count=2)
        created_at = datetime.fromtimestamp(1_500_000_000 + 60 * number, UTC)
        yield replace(post, id=number, question_id=None, body=body, created_at=created_at)


def show(name, seconds, megabytes):
    print(f"{name:58}{seconds:8.2f} s {megabytes:7.0f} MB", flush=True)
    return seconds


def median_of(runs, run):
    return [statistics.median(values) for values in zip(*(run() for _ in range(runs)), strict=True)]


def daemon_start(sdml):
    """Seconds until the daemon says that it is ready, and its memory then. Linux only."""
    started = time.perf_counter()
    with subprocess.Popen(sdml.command("run"), stderr=subprocess.PIPE, text=True) as daemon:
        next(line for line in daemon.stderr if "ready" in line)
        seconds, status = time.perf_counter() - started, Path(f"/proc/{daemon.pid}/status").read_text()
        daemon.terminate()
    return seconds, int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--skip-svm", action="store_true", help="it takes minutes, and gigabytes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, stream = Path(name), varied(options.corpus)
        sdml, posts = (
            Sdml(folder, starter=True),
            write(folder / "posts.jsonl", itertools.islice(stream, options.posts)),
        )
        one, more = (write(folder / f"{size}.jsonl", itertools.islice(stream, size)) for size in (1, 1000))
        stream.close()
        show("--help", *median_of(5, lambda: sdml("--help")))
        show("score one post, first run", *sdml("score", one))
        show("score one post", *median_of(5, lambda: sdml("score", one)))
        if options.posts <= 100_000:
            timed([*PEERS, "fit-nb", posts, folder / "peer"])
            whole = itertools.cycle(load(options.corpus, "ordinary/test"))
            ordinary = write(folder / "ordinary.jsonl", itertools.islice(whole, options.posts))
            for name, path in ("varied", posts), ("ordinary", ordinary):
                # They take turns, so that a change in the machine's load falls on both.
                peer = [*PEERS, "score-nb", path, folder / "peer"]
                medians = median_of(
                    3, lambda path=path, peer=peer: (*sdml("score", path, "--json"), *timed(peer))
                )
                show(f"score --json, {name} posts", *medians[:2])
                show("  TF-IDF and MultinomialNB", *medians[2:])
        for step in ("import", posts), ("analyze",), ("prepare",):
            show(step[0], *sdml(*step))
        if options.posts <= 100_000 and not options.skip_svm:
            show("  fitting LinearSVC", *timed([*PEERS, "fit-svm", posts]))
        sdml("import", more)
        show("analyze after 1,000 new posts", *sdml("analyze"))
        show("prepare after that", *sdml("prepare"))
        show("score one post with that model", *median_of(5, lambda: sdml("score", one)))
        show("daemon ready with that model", *daemon_start(sdml))


if __name__ == "__main__":
    main()
