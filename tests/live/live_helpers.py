"""Invented posts, and two ways to run the daemon: inside the test with short delays, or as the command."""

import re
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing

from sdml.live.schedule.jobs import Timing
from sdml.post import Post

SITE = "superuser.com"
FAST = Timing(
    settle=0.05, retry_missing=0.3, grace=0, first_watch=1e6, first_retry=0.05, status=0.1, sample=0.2
)
SPAM_TITLE = "Keto Burn Max Reviews: Weight Loss Pills, Price, Side Effects & Free Trial"
SPAM_BODY = (
    "<p>Keto Burn Max is a natural weight loss supplement that burns belly fat. Buy now and get your free "
    'trial from the official website <a href="https://ketoburn.example">https://ketoburn.example</a></p>'
)
HAM_TITLE = "Why does my script fail when I run it from cron?"
HAM_BODY = "<p>It works in my shell, but I get an error when cron runs it. What am I doing wrong?</p>"


def ham(id, **fields):
    return Post(**{"site": SITE, "id": id, "title": HAM_TITLE, "body": HAM_BODY, "reputation": 1} | fields)


def spam(id, **fields):
    return ham(id, **{"title": SPAM_TITLE, "body": SPAM_BODY} | fields)


def answer(id, question_id, body=HAM_BODY, **fields):
    return ham(id, kind="answer", question_id=question_id, body=body, **fields)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def query(database, sql, *parameters):
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql, parameters)]


def stored(database, post, **expected):
    """The post's row, once it has the expected values."""
    where = " AND ".join(f"{name} IS ?" for name in ("site", "id", *expected))
    sql = f"SELECT * FROM posts WHERE {where}"
    return until(lambda: query(database, sql, post.site, post.id, *expected.values()))[0]


class Process:
    """`sdml run` or `sdml demo`, with its log."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.lines = []
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.process.stderr), daemon=True)
        self._reader.start()

    def logged(self, pattern):
        return [line for line in list(self.lines) if re.search(pattern, line)]

    @property
    def url(self):
        until(lambda: self.logged("ready") or not self._reader.is_alive())
        assert self.logged("ready"), "".join(self.lines)
        return re.search(r"http://[\d.:]+/", self.logged("ready")[0])[0]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        code = self.process.wait(60)
        self._reader.join(10)
        return code
