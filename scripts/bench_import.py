"""Time reading and importing large files, made by repeating a file of posts under new ids.

python scripts/bench_import.py POSTS.jsonl.gz [--posts 100000] [--format jsonl|sql]
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from sdml.post import Post
from sdml.sources.files import read_posts

SQL_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\r": "\\r", "\0": "\\0"})
ROWS_A_STATEMENT = 500


def write_lines(posts, file):
    for post in posts:
        file.write(msgspec.json.encode(post) + b"\n")


def escaped(text):
    return (text or "").translate(SQL_ESCAPES)


def write_dump(posts, file):
    while batch := list(itertools.islice(posts, ROWS_A_STATEMENT)):
        rows = (
            f"({post.id},'{escaped(post.title)}','{escaped(post.body)}',"
            f"'//superuser.com/a/{post.id}','2024-05-01 10:00:00','2024-05-01 10:02:00',1,0)"
            for post in batch
        )
        columns = "id,title,body,link,created_at,updated_at,is_tp,is_fp"
        file.write(f"INSERT INTO `posts` ({columns}) VALUES {','.join(rows)};\n".encode())


def timed_import(config, path):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sdml", "--config", config, "import", path])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s ({cpu:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="labelled posts to repeat")
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--format", choices=["jsonl", "sql"], help="by default, both")
    options = parser.parse_args()
    for format_name in [options.format] if options.format else ["jsonl", "sql"]:
        print(f"## {format_name}", flush=True)
        measure(options, format_name)


def measure(options, format_name):
    # The source is read again and again, so that this process adds nothing to the child's peak memory.
    source = (
        post for _ in itertools.count() for post in read_posts(options.source) if isinstance(post, Post)
    )
    posts = (
        msgspec.structs.replace(post, id=n)
        for n, post in zip(range(1, options.posts + 1), source, strict=False)
    )
    with tempfile.TemporaryDirectory() as folder:
        path, config = Path(folder, f"posts.{format_name}"), Path(folder, "config.toml")
        config.write_text('database = "sdml.db"\n')
        with path.open("wb") as file:
            (write_lines if format_name == "jsonl" else write_dump)(posts, file)
        started, cpu = time.perf_counter(), time.process_time()
        count = sum(1 for _ in read_posts(path))
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        print(
            f"read {count:,} posts, {path.stat().st_size >> 20:,} MiB: {seconds:.2f} s ({cpu:.2f} s of CPU)"
        )
        print(f"import: {timed_import(config, path)}")
        print(f"import again: {timed_import(config, path)}")


if __name__ == "__main__":
    main()
