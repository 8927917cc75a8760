"""What the model's scripts share: the labelled corpus, and sdml run as its users run it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import numpy as np

from sdml.sources.files import read_posts


def load(corpus, *names):
    return [post for name in names for post in read_posts(corpus / f"{name}.jsonl.gz")]


def write(path, posts):
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(post) + b"\n" for post in posts)
    return path


def is_spam(posts):
    return np.array([post.label == "spam" for post in posts])


def timed(command, output=os.devnull):
    """A process's seconds by the clock, and the peak megabytes of its largest process."""
    started = time.perf_counter()
    with Path(output).open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


class Sdml:
    """The real command, on a database of its own. It can reach no service."""

    def __init__(self, folder, starter):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.config = folder, folder / "config.toml"
        self.config.write_text(
            f'database = "sdml.db"\n[model]\nstarter = {json.dumps(starter)}\n[web]\nlisten = "127.0.0.1:0"\n'
            '[stackexchange]\napi_url = "http://127.0.0.1:9"\nwebsocket_url = "ws://127.0.0.1:9"\n'
        )

    def command(self, *arguments):
        return [sys.executable, "-m", "sdml", "--config", self.config, *arguments]

    def __call__(self, *arguments):
        return timed(self.command(*arguments), self.folder / "output")

    def log_odds(self, posts):
        self("score", write(self.folder / "posts.jsonl", posts), "--json")
        lines = (self.folder / "output").read_text().splitlines()
        return np.array([json.loads(line)["log_odds"] for line in lines])
