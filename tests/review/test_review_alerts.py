import json
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sdml.clock import DAY, HOUR
from sdml.errors import SdmlError
from sdml.model.score import Clue
from sdml.review.alerts.destination import Destination
from sdml.review.alerts.herald import FOLLOW_UP_SECONDS

PAGE = "http://127.0.0.1:8790/"
WAVE = "Call +1 800 555 0199"


@pytest.fixture
def hook():
    """A webhook that keeps what it is sent, after failing `failures` times."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.failures -= 1
            if server.failures < 0:
                server.messages.append(f"{sent['title']}\n{sent['message']}")
            self.send_response(200 if server.failures < 0 else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.failures = [], 0
        server.url = f"json://127.0.0.1:{server.server_port}/secret-token"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(office, hook):
    """Starts a destination. The result takes it through several steps, so many seconds from now."""

    def started(problems=dict, **settings):
        office.sdml.configure(alerts=[{"url": hook.url, **settings}])
        desk = office.desk()
        destination = Destination(desk, desk.settings.alerts[0], 1, time.time(), problems, PAGE)

        def run(later=60):
            before = len(hook.messages)
            for step in range(4):
                destination.step(time.time() + later + step)
            return hook.messages[before:]

        return run

    return started


def test_each_new_flag_is_told_once_even_across_a_restart(office, start):
    office.scan(1)
    run = start()
    post = office.scan(2)
    office.scan(3, "unsure")
    office.desk().label(office.scan(4), "ham", who="ada")
    [message] = run()
    assert post.link in message
    missed_while_down = office.scan(5)
    [message] = start()(later=120)
    assert missed_while_down.link in message


def test_an_alert_gives_the_top_reasons_the_author_and_the_review_page(office, start):
    run = start()
    post = office.scan(1, clues=[Clue("domain", "pills.example", 4), Clue("word", "keto", 2)])
    assert run()[0].splitlines() == [
        "Likely spam on superuser.com",
        f"98% {post.title}",
        "by user1, rep 1",
        post.link,
        'Why: domain "pills(.)example", word "keto"',
        f"Review: {PAGE}posts/superuser.com/1",
    ]


def test_a_clock_that_jumps_a_month_and_back_neither_repeats_nor_stalls_alerts(office, start):
    run = start(max_per_hour=2)
    office.scan(1)
    assert len(run()) == 1
    office.scan(2, at=time.time() + 30 * DAY)
    assert len(run(later=30 * DAY + 60)) == 1
    post = office.scan(3)
    [message] = run(later=120)
    assert post.link in message


def test_two_copies_of_a_post_full_of_domains_are_told_as_a_wave(office, start):
    run = start()
    for id in (1, 2):
        office.scan(id, body=" ".join(f"https://shop{number}.example" for number in range(1000)))
    [message] = run()
    assert "2 posts" in message and len(message) < 1000


def test_a_wave_is_one_message_and_its_latecomers_one_more(office, start):
    run = start()
    posts = [office.scan(id, body=WAVE, site=f"site{id}.example") for id in (1, 2, 3)]
    [message] = run()
    assert "3 posts on 3 sites" in message
    assert all(post.link in message for post in posts)
    for id in (4, 5):
        office.scan(id, body=WAVE)
        assert run(later=120) == []
    [follow_up] = run(later=120 + FOLLOW_UP_SECONDS)
    assert "2 posts" in follow_up


def test_a_destination_has_its_sites_and_its_floor(office, start):
    office.sdml.configure(sites={"exclude": ["serverfault.com"]})
    run = start(sites=["AskUbuntu.com", "serverfault.com"], min_probability=0.9)
    office.scan(1)
    office.scan(2, site="askubuntu.com", p_spam=0.8)
    office.scan(3, site="serverfault.com")
    wanted = office.scan(4, site="askubuntu.com")
    [message] = run()
    assert wanted.link in message


def test_flags_past_the_hourly_cap_wait_their_turn(office, start):
    run = start(max_per_hour=2)
    for id in (1, 2, 3):
        office.scan(id)
    assert len(run()) == 2
    assert start(max_per_hour=2)(later=120) == []
    assert len(run(later=120 + HOUR)) == 1


def test_a_post_cannot_ping_or_link_through_an_alert(office, start):
    run = start()
    hostile = "@everyone <!channel> [x](https://pills.example) \x1b[2J"
    office.scan(1, title=hostile, author=hostile, clues=[Clue("word", hostile, 3)])
    [message] = run()
    assert not any(part in message for part in ("@", "<", "](", "pills.example", "\x1b"))


def test_a_problem_is_told_once_for_as_long_as_it_lasts(start):
    problems = {"feed": "No events.", "quota": "Spent.", "key": "Refused.", "model": "Stale."}
    run = start(problems.copy)
    assert [message.splitlines()[1] for message in run()] == ["No events.", "Refused.", "Spent."]
    assert run(later=2 * HOUR) == []
    problems.clear()
    assert run(later=3 * HOUR) == []
    problems["feed"] = "No events again."
    assert len(run(later=4 * HOUR)) == 1


def test_a_database_that_cannot_be_written_is_told_while_that_lasts(office, sdml, network, hook, until):
    sdml.configure(alerts=[{"url": hook.url}])
    with subprocess.Popen(sdml.command("run"), stderr=subprocess.PIPE, text=True) as daemon:
        try:
            next(line for line in daemon.stderr if "] ready" in line)
            with closing(sqlite3.connect(sdml.database, timeout=30)) as other:
                other.execute("BEGIN IMMEDIATE")
                [message] = until(lambda: hook.messages)
        finally:
            daemon.kill()
    assert "cannot be written" in message and "locked" in message


def test_the_service_retries_a_failed_alert_and_keeps_its_secret(office, hook, until, capfd, caplog):
    hook.failures = 1
    office.sdml.configure(alerts=[{"url": hook.url}])
    url = office.serve()
    post = office.scan(1)
    [message] = until(lambda: hook.messages)
    assert post.link in message and f"{url}posts/{post.key}" in message
    assert "secret-token" not in "".join(capfd.readouterr()) + caplog.text


def test_an_unknown_url_is_refused_without_being_shown(start):
    with pytest.raises(SdmlError, match="alert destination 1") as refusal:
        start(url="nonsense://secret-token")
    assert "secret-token" not in str(refusal.value)
