"""Scoring from a pipe and from Python. The HTTP route is tested with the page."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sdml import Detector, SdmlError
from sdml.post import Post
from sdml.scoring import batches
from sdml.scoring.batches import MOST_EARLIER, Batcher

QUESTION = {"title": "Why does my script fail when I run it from cron?"}
ADVICE = "Cron starts with an almost empty environment, so give the full path of each program that it calls."
IN_THREAD = {"site": "superuser.com", "question_id": 1, "kind": "answer"}
THREAD = [
    QUESTION | IN_THREAD | {"id": 1, "kind": "question"},
    IN_THREAD | {"id": 2, "body": ADVICE},
    IN_THREAD | {"id": 3, "body": f'{ADVICE} <a href="https://quiet-offer.com">More</a>'},
]


def test_a_pipe_answers_each_line_before_the_next_and_takes_up_new_entries(sdml):
    command = sdml.command("score", "-", "--json")
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scoring,
        ThreadPoolExecutor() as threads,
    ):

        def ask(posts, then=b""):
            answers = threads.submit(lambda: [json.loads(scoring.stdout.readline()) for _ in posts])
            scoring.stdin.write(b"".join(json.dumps(post).encode() + b"\n" for post in posts) + then)
            scoring.stdin.flush()
            return answers.result(timeout=120)

        try:
            assert ask([QUESTION], then=b"not JSON\n")[0]["verdict"] == "ham"
            # Several batches' worth, so that the workers have results in hand when the pipe pauses.
            flood = [{"id": id, "body": f"<p>It hangs.</p><!-- {'x' * 100_000} -->"} for id in range(100)]
            assert [answer["id"] for answer in ask(flood, then=b" ")] == list(range(100))
            *_, last = [ask([post])[0] for post in THREAD]
            with Detector(sdml.config) as detector:
                together, [alone] = detector.score(THREAD)[-1], detector.score(THREAD[-1:])
            assert last["log_odds"] == pytest.approx(together.log_odds, abs=1e-4)
            assert together.log_odds > alone.log_odds + 0.1
            sdml("block", "phrase", "from cron")
            assert ask([QUESTION])[0]["verdict"] == "spam"
            scoring.stdin.close()
            assert scoring.wait(120) == 0
        finally:
            scoring.kill()


@pytest.mark.parametrize("seed", range(5))
def test_an_answer_has_the_same_earlier_posts_wherever_batches_end(seed):
    chance = random.Random(seed)
    posts = [
        Post(
            site=chance.choice("ab"),
            kind=kind,
            id=id,
            question_id=id or chance.choice((1, 2)),
            body=str(number),
        )
        for number in range(250)
        for kind, id in [("question", chance.choice((1, 2))) if number % 7 == 0 else ("answer", None)]
    ]

    def thread_of(post):
        return post.site, post.question_id

    def context(post, among):
        thread = [each for each in among if thread_of(each) == thread_of(post)]
        return thread[: thread.index(post)][-MOST_EARLIER:]

    batcher, cut = Batcher(), []
    for post in posts:
        cut += batcher.add(post), chance.random() < 0.1 and batcher.cut()
    cut = [*filter(None, [*cut, batcher.cut()])]
    assert [post for batch in cut for post in batch.posts] == posts
    for batch in cut:
        for post in batch.posts:
            if post.kind == "answer":
                assert context(post, batch.earlier + batch.posts) == context(post, posts)


def test_threads_far_behind_are_forgotten(monkeypatch):
    monkeypatch.setattr(batches, "WINDOW_CHARACTERS", 10_000)
    batcher = Batcher()
    for id in range(1, 101):
        batcher.add(Post(site="a", id=id, body="x" * 800))
        batcher.cut()
    for id in range(1, 101):
        batcher.add(Post(site="a", kind="answer", question_id=id, body="y"))
    assert [post.id for post in batcher.cut().earlier] == list(range(91, 101))


def test_the_detector_finds_its_settings_and_follows_the_lists(sdml, monkeypatch):
    monkeypatch.setenv("SDML_CONFIG", str(sdml.config))
    with Detector() as detector:
        dated = QUESTION | {"created_at": datetime.now(UTC)}
        first, second = detector.score(iter([dated, Post(**QUESTION)]))
        assert first.verdict == second.verdict == "ham" and first.clues
        assert detector.score([QUESTION], explain=False)[0].clues == ()
        sdml("block", "phrase", "from cron")
        with ThreadPoolExecutor(4) as threads:
            assert {score.verdict for [score] in threads.map(detector.score, [[QUESTION]] * 8)} == {"spam"}
        with pytest.raises(SdmlError, match="post 2: no title or body"):
            detector.score([QUESTION, {"id": 1}])
        with pytest.raises(TypeError, match="a list of posts"):
            detector.score(QUESTION)
    with pytest.raises(SdmlError, match="Cannot read"):
        Detector(sdml.folder / "missing.toml")


def test_scoring_with_the_starter_loads_no_library_for_fitting_or_for_lists(sdml):
    sdml("score", "-", input='{"title": "The first run installs the starter"}')
    code = "import sys, sdml; sdml.Detector(sys.argv[1]).score([{'title': 'A'}]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, sdml.config], text=True).split()
    assert "numpy" in loaded
    assert not {"scipy", "sklearn", "regex", "alembic", "flask", "requests"} & {*loaded}
