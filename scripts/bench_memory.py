"""What labels teach: the figures of docs/learning.md.

    python scripts/bench_memory.py CORPUS [reposts] [campaigns] [replay] [harm] [size]

Labels go into a real database, and posts are scored by the starter model and all that it has learned since.
"""

import gzip
import json
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import msgspec
import numpy as np
from harness import load
from msgspec.structs import replace

from sdml.post import Post
from sdml.settings.model import ModelSettings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.review import labels

DELAY = 20
# Posts are scored this many at a time, so a label comes between DELAY and DELAY + STEP posts after its spam.
STEP = 10
REMEMBERED = 100_000
_ids = count(10**9)


class Office:
    """A new installation."""

    def __init__(self, database):
        self.database, self.storage = database, Storage(database)
        self.model = CurrentModel(self.storage, ModelSettings())

    def label(self, posts, label):
        with self.storage.state.write(wait_for_disk=False) as connection:
            for post in posts:
                labels.record(connection, post, label, who="bench")

    def flagged(self, posts):
        return np.array([score.verdict == "spam" for score in self.model.get().score(posts)], bool)


@contextmanager
def office():
    with tempfile.TemporaryDirectory() as folder:
        yield (made := Office(Path(folder, "sdml.db")))
        made.storage.close()


def anew(post, **changes):
    """As posted now by an unknown author, so that no date or name excuses it."""
    unknown = dict.fromkeys(("created_at", "reputation", "author", "author_id", "question_id"))
    return replace(post, **unknown | {"site": post.site or "superuser.com", "id": next(_ids)} | changes)


def of_label(corpus, label, *names):
    return [anew(post) for post in load(corpus, *names) if post.label == label]


def share(hits):
    return f"{np.count_nonzero(hits):,} of {len(hits):,} ({np.mean(hits) if len(hits) else 0:.1%})"


def lightly_changed(post):
    """With one word in twenty replaced and a greeting. Spam gets other domains too."""
    body = re.sub(
        r"(?<= )[^\W\d]+(?= )", lambda word: "very" if random.random() < 0.05 else word[0], post.body
    )
    if post.label == "spam":
        body = re.sub(r"(?<=://)(www\.)?(?=[\w-]{9,}\.\w+[/\"<])", "my", body)
    return anew(post, body="<p>Hi all.</p>" + body)


def reposts(corpus, names=("comments/test", "forums/casino"), ordinary="ordinary/test"):
    with office() as desk:
        spam, ham = of_label(corpus, "spam", *names), of_label(corpus, "ham", *names, ordinary)
        missed = [post for post, flagged in zip(spam, desk.flagged(spam), strict=True) if not flagged]
        alarms = [post for post, flagged in zip(ham, desk.flagged(ham), strict=True) if flagged]
        for name, posts, label in (("missed spam", missed, "spam"), ("false alarms", alarms, "ham")):
            desk.label(posts, label)
            same, changed = (
                desk.flagged([repost(post) for post in posts]) for repost in (anew, lightly_changed)
            )
            print(f"Reposts of labelled {name} flagged: exact {share(same)}, changed {share(changed)}")
            desk.label(posts, None)
        originals = random.sample([post for post in ham if post.site != "superuser.com"], 300)
        originals = [replace(post, created_at=datetime(2026, 1, 1, 12, tzinfo=UTC)) for post in originals]
        before, later = desk.flagged(originals), datetime(2026, 1, 1, 13, tzinfo=UTC)
        advert = '<p>Best prices at <a href="https://shop{}.example">our shop</a>.</p>'
        desk.label(
            [anew(post, body=post.body + advert.format(post.id), created_at=later) for post in originals * 3],
            "spam",
        )
        newly = desk.flagged(originals) & ~before
        print(f"Honest posts newly flagged after three spam copies of each: {share(newly)}")


def named_by_the_corpus(corpus, name):
    with gzip.open(corpus / f"{name}.jsonl.gz") as file:
        return [json.loads(line).get("campaign") for line in file]


def named_by_a_product(corpus, name):
    """A title's campaign is its first long word that no post of the training data has."""

    def words(post):
        return re.findall(r"[a-z]{5,}", f"{post.title} {post.body or ''}".lower())

    known = {word for post in load(corpus, "titles/train", "ordinary/train") for word in words(post)}
    return [next((word for word in words(post) if word not in known), None) for post in load(corpus, name)]


def campaigns(corpus):
    """Each campaign is labelled alone, and its labels are taken back before the next."""
    with office() as desk:
        for name, naming in (("titles/test", named_by_a_product), ("forums/casino", named_by_the_corpus)):
            posts, missed = [anew(post) for post in load(corpus, name)], defaultdict(list)
            for post, campaign, flagged in zip(posts, naming(corpus, name), desk.flagged(posts), strict=True):
                if campaign and post.label == "spam" and not flagged:
                    missed[campaign].append(post)
            caught = {1: [], 3: []}
            for members in sorted(missed.values(), key=len, reverse=True)[:60]:
                for given in (given for given in caught if given < len(members)):
                    desk.label(members[:given], "spam")
                    caught[given] += desk.flagged(members[given:]).tolist()
                desk.label(members, None)
            print(
                f"Rest of a missed campaign in {name}: one label {share(caught[1])}, three {share(caught[3])}"
            )


def replay(corpus, names=("comments/test", "forums/casino"), ordinary="ordinary/test"):
    honest = of_label(corpus, "ham", ordinary)
    for name in names:
        posts = [anew(post) for post in load(corpus, name)]
        for post in random.sample(honest, 1500):
            posts.insert(random.randrange(len(posts)), post)
        with office() as desk:
            without, labelled = desk.flagged(posts), []
            for start in range(0, len(posts), STEP):
                due = posts[max(start - DELAY - STEP, 0) : max(start - DELAY, 0)]
                desk.label([post for post in due if post.label == "spam"], "spam")
                labelled += desk.flagged(posts[start : start + STEP]).tolist()
        spam, own = np.array([(post.label == "spam", post.site == "superuser.com") for post in posts]).T
        for how, flagged in (("without labels", without), ("with labels", np.array(labelled))):
            print(
                f"Replay of {name} {how}: missed {share(~flagged[spam])}; flagged "
                f"{share(flagged[~own])} ordinary posts and {share(flagged[own & ~spam])} of its own ham"
            )


def harm(corpus, names=("comments/train", "web-spam", "seo-pages", "reported"), ordinary="ordinary/test"):
    honest = of_label(corpus, "ham", ordinary)
    random.shuffle(honest)
    mistaken, honest = honest[:20], honest[20:]
    given = random.sample(of_label(corpus, "spam", *names), 1980) + mistaken
    random.shuffle(given)
    with office() as desk:
        before = desk.flagged(honest)
        desk.label(given, "spam")
        after = desk.flagged(honest)
    rise = 100 * (after.mean() - before.mean())
    print(f"False alarms: {share(before)}, and {after.sum()} after 2,000 labels ({rise:+.3f} points)")


def size(corpus):
    """The remembered posts are made of a spam title and pieces of two spam texts each."""
    titles = [post.title for post in of_label(corpus, "spam", "titles/train")]
    bodies = [post.body for post in of_label(corpus, "spam", "comments/train", "web-spam")]
    probes = of_label(corpus, "ham", "ordinary/test")[:270] + of_label(corpus, "spam", "comments/test")[:30]

    def piece():
        start = random.randrange(len(body := random.choice(bodies)) // 2 + 1)
        return body[start : start + 250]

    def row(number):
        post = Post(site="superuser.com", id=number, title=random.choice(titles), body=f"{piece()} {piece()}")
        known = {"key": post.key, "text_hash": post.text_hash, "post": msgspec.json.encode(post)}
        return known | {"label": "spam", "source": "operator", "who": "bench", "trusted": False, "at": 0}

    with office() as desk:
        figures = []
        for rows in ([row(0)], map(row, range(1, REMEMBERED))):
            with desk.storage.state.write() as connection:
                connection.execute(labels.labels.insert(), list(rows))
            desk.model.get()
            with ProcessPoolExecutor(1, get_context("spawn")) as other:
                figures.append(other.submit(_use, desk.database, probes).result())
                desk.label([fresh := anew(probes[len(figures)])], "spam")
                delay = other.submit(_notice, anew(fresh)).result()
        more = np.subtract(*figures[::-1])
        print(
            f"With {REMEMBERED:,} labels: {more[0]:.2f} s more to start, {more[1]:.2f} ms more a post, "
            f"{more[2]:.0f} MB more ({more[3]:.0f} at the peak); a label takes effect in {delay:.2f} s"
        )


def _use(database, probes):
    """CPU seconds to start, milliseconds to score one post alone, and megabytes now and at the peak."""
    global _desk
    started, _desk = time.process_time(), Office(database)
    _desk.flagged(probes[:1])
    ready = time.process_time()
    for post in probes:
        _desk.flagged([post])
    status = Path("/proc/self/status").read_text()
    megabytes = [int(re.search(rf"{name}:\s*(\d+)", status)[1]) / 1024 for name in ("VmRSS", "VmHWM")]
    return ready - started, 1000 * (time.process_time() - ready) / len(probes), *megabytes


def _notice(repost):
    started = time.process_time()
    assert _desk.flagged([repost])[0]
    return time.process_time() - started


if __name__ == "__main__":
    for measure in (reposts, campaigns, replay, harm, size):
        if measure.__name__ in sys.argv[2:] or not sys.argv[2:]:
            random.seed(0)
            measure(Path(sys.argv[1]))
