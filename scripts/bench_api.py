"""Time scoring over HTTP, through a pipe and from Python, beside `sdml score` on a file.

python scripts/bench_api.py CORPUS [--posts 20000]

The posts are those of bench_speed.py. The client shares the machine, and its time counts.
"""

import argparse
import itertools
import json
import re
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import msgspec
from bench_speed import varied
from harness import Sdml, timed, write

from sdml import Detector

SINGLES = 300
BATCH = 1000


@contextmanager
def running(command, **pipes):
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def seconds_each(call, arguments):
    call(arguments[0])
    times = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - started)
    return times


def show_latency(name, times):
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"{name:50}{statistics.median(times) * 1000:7.1f} ms median {slow * 1000:7.1f} ms 95th percentile")


def show_rate(name, posts, seconds):
    print(f"{name:50}{posts / seconds:7,.0f} posts a second", flush=True)


def over_http(sdml, singles, posts):
    added = subprocess.check_output(
        sdml.command("operators", "add", "bench"), input=b"", stderr=subprocess.DEVNULL
    )
    headers = {"Authorization": f"Bearer {added.split()[-1].decode()}", "Content-Type": "application/json"}
    with running(sdml.command("web"), stderr=subprocess.PIPE, text=True) as web:
        address = re.search(r"http://([^/]+)", web.stderr.readline())[1]
        with closing(HTTPConnection(address)) as connection:

            def ask(body, query=""):
                connection.request("POST", f"/api/v1/score{query}", body, headers)
                reply = connection.getresponse()
                assert reply.read() and reply.status == 200

            show_latency("One post over HTTP, with a token", seconds_each(ask, singles))
            bodies = [msgspec.json.encode(posts[at : at + BATCH]) for at in range(0, len(posts), BATCH)]
            for name, query in ("with clues", ""), ("without clues", "?explain=false"):
                seconds = sum(seconds_each(lambda body, query=query: ask(body, query), bodies))
                show_rate(f"HTTP batches of {BATCH:,}, {name}", len(posts), seconds)


def through_a_pipe(sdml, singles):
    with running(sdml.command("score", "-", "--json"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipe:

        def ask(line):
            pipe.stdin.write(line + b"\n")
            pipe.stdin.flush()
            assert pipe.stdout.readline()

        show_latency("One line through score - --json", seconds_each(ask, singles))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--posts", type=int, default=20_000)
    options = parser.parse_args()
    posts = list(itertools.islice(varied(options.corpus), options.posts))
    singles = [msgspec.json.encode(post) for post in posts[:SINGLES]]
    with tempfile.TemporaryDirectory() as name:
        sdml, file = Sdml(Path(name), starter=True), write(Path(name) / "posts.jsonl", posts)
        with Detector(sdml.config) as detector:
            lists_of_one = [[json.loads(single)] for single in singles]
            show_latency("One post through Detector", seconds_each(detector.score, lists_of_one))
        through_a_pipe(sdml, singles)
        over_http(sdml, singles, posts)
        show_rate("score FILE --json --explain", len(posts), sdml("score", file, "--json", "--explain")[0])
        show_rate("score FILE --json", len(posts), sdml("score", file, "--json")[0])
        piped = ["sh", "-c", 'cat "$0" | "$@"', file, *sdml.command("score", "-", "--json")]
        show_rate("cat FILE | score - --json", len(posts), timed(piped)[0])


if __name__ == "__main__":
    main()
