"""The daemon under the faults of the feed, the API, the database and its own code."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from live_helpers import SITE, SPAM_BODY, answer, ham, spam, until

from sdml.demo.metasmoke import MetasmokeStandIn
from sdml.demo.stackexchange import CHANNEL, HEARTBEAT
from sdml.live import scanner
from sdml.model.scorer import Scorer
from sdml.store import notes
from sdml.store.database import Storage


def frame(**data):
    return json.dumps({"action": CHANNEL, "data": json.dumps(data)})


def test_heartbeats_are_answered_whatever_their_data(live, stand_in):
    live.start()
    stand_in.send(HEARTBEAT)
    stand_in.send('{"action":"hb","data":"pong"}')
    until(lambda: stand_in.heard == [CHANNEL, "hb", "hb"])


def test_bad_frames_are_logged_once_and_cost_nothing_else(live, stand_in):
    live.start()
    bad = [
        *("", "{", "[]", "null", b"\xff\xfe\xfd", "[" * 50_000, "x" * 100_000),
        json.dumps({"action": CHANNEL, "data": "hb"}),
        json.dumps({"action": CHANNEL, "data": {"id": 1}}),
        frame(siteBaseHostAddress=SITE),
        frame(siteBaseHostAddress=SITE, id=10**30),
        frame(siteBaseHostAddress="a.com/../x?y", id=1),
    ]
    for each in bad:
        stand_in.send(each)
    stand_in.publish(spam(10))
    live.stored(spam(10), stage="full")
    assert live.daemon.health.counts()["bad_frames"] == len(bad)
    assert (len(live.logged("bad frame")), stand_in.heard) == (1, [CHANNEL])


def test_a_summary_cut_inside_an_emoji_is_still_stored(live, stand_in):
    live.start(settle=1e6)
    stand_in.send(
        frame(siteBaseHostAddress=SITE, id=10, titleEncodedFancy="Won&#39;t", bodySummary="cut \ud83d")
    )
    live.stored(ham(10), title="Won't", body="cut ?")


@pytest.mark.parametrize("heartbeats", [True, False], ids=["only heartbeats", "silence"])
def test_a_socket_that_brings_no_events_is_replaced_and_the_gap_filled(live, stand_in, sdml, heartbeats):
    sdml.configure(daemon={"stall_seconds": 1})
    live.start()
    until(lambda: stand_in.publish(ham(10)) or live.daemon.health.has_heard)
    stand_in.add(spam(11))
    until(lambda: (heartbeats and stand_in.send(HEARTBEAT)) or "stalled" in live.problems.get("feed", ""))
    live.stored(spam(11), verdict="spam")
    until(lambda: stand_in.publish(ham(12)) or "feed" not in live.problems)


def test_after_a_dropped_socket_it_resubscribes_and_catches_up_on_answers_to_old_questions(live, stand_in):
    live.start()
    stand_in.publish(ham(5000))
    live.stored(ham(5000))
    stand_in.network.add(ham(7), now=time.time() - 10**7)
    stand_in.add(answer(5001, 7, SPAM_BODY))
    stand_in.drop_sockets()
    live.stored(answer(5001, 7), verdict="spam")
    until(lambda: stand_in.heard == [CHANNEL, CHANNEL])


def test_after_a_restart_it_catches_up_page_by_page_with_recently_active_sites_first(live, stand_in):
    sites = ["askubuntu.com", "serverfault.com", SITE]
    live.start()
    for site in sites:
        stand_in.publish(ham(1, site=site))
        live.stored(ham(1, site=site), stage="full")
    live.stop()
    for id in range(2, 152):
        stand_in.add(ham(id, site="askubuntu.com"))
    live.start()
    until(lambda: len(live.query("SELECT id FROM posts")) == 153)
    swept = [request.query["site"] for request in stand_in.api.requests if "min" in request.query]
    assert swept == [*reversed(sites), "askubuntu.com"]


@pytest.mark.parametrize(
    "fault",
    [
        "html",
        "hang",
        "truncate",
        {"error_id": 503, "error_name": "temporarily_unavailable"},
        {"items": "none"},
        {},
    ],
    ids=str,
)
def test_a_spoiled_reply_is_logged_once_and_its_batch_is_requeued(live, stand_in, fault):
    live.start(api_timeout=5 if fault == "hang" else 60)
    stand_in.publish(ham(10))
    live.stored(ham(10), stage="full")
    stand_in.faults.extend([fault] if fault == "hang" else [fault, fault])
    stand_in.publish(answer(11, 10, SPAM_BODY))
    live.stored(answer(11, 10), verdict="spam")
    until(lambda: not live.problems)
    assert len(live.logged("api problem")) == 1


def test_an_unreadable_item_is_not_taken_for_a_deleted_post(live, stand_in):
    live.start()
    stand_in.publish(spam(10))
    live.stored(spam(10), stage="full")
    stand_in.faults.append({"items": [{"question_id": 10, "body": 7}]})
    stand_in.publish(spam(10))
    until(lambda: live.logged("bad item"))
    assert not live.stored(spam(10))["deleted"]


def test_with_no_quota_left_it_says_so_once_stops_calling_and_goes_on_with_previews(rig, stand_in):
    stand_in.api.used = 10_000
    rig.start().scan(ham(10))
    row = rig.scan(spam(11))
    assert (row["stage"], row["verdict"]) == ("preview", "spam")
    rig.run(2 * 3600)
    assert "100% of the last day's events" in rig.command("status").output
    assert (len(stand_in.api.requests), len(rig.logged("quota problem"))) == (1, 1)


def test_a_refused_key_is_named_without_being_shown(live, stand_in, sdml):
    sdml.configure(stackexchange={"key": "mistyped-key"})
    live.start()
    stand_in.publish(spam(10))
    message = until(lambda: live.problems.get("key"))
    assert "stackexchange.key" in message and "mistyped" not in message
    live.stored(spam(10), stage="preview", verdict="spam")


def test_a_site_that_the_api_does_not_know_is_given_up_and_holds_up_no_other(live, stand_in):
    live.start()
    stand_in.send(frame(siteBaseHostAddress="closed.example", id=10))
    stand_in.publish(ham(10))
    live.stored(ham(10), stage="full")
    live.counted("dropped", 1)
    assert len(live.logged("site refused")) == 1


def test_a_locked_database_is_reported_and_nothing_is_lost(live, stand_in, sdml):
    live.start()
    with closing(sqlite3.connect(sdml.database, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        stand_in.publish(spam(10))
        assert "locked" in until(lambda: live.problems.get("storage"))
    live.stored(spam(10), stage="full", verdict="spam")
    until(lambda: live.logged("flag") and not live.problems)
    assert len(live.logged("flag")) == len(live.logged("storage problem")) == 1


def test_a_busy_corpus_never_stalls_scoring(live, stand_in):
    live.start()
    with live.storage.corpus.write(), live.storage.models.write():
        stand_in.publish(spam(10))
        live.stored(spam(10), stage="full", verdict="spam")


def test_a_post_that_breaks_the_scorer_is_set_aside_alone(live, stand_in, monkeypatch):
    score = Scorer.score

    def fragile(scorer, posts, **options):
        assert all(post.id != 11 for post in posts)
        return score(scorer, posts, **options)

    monkeypatch.setattr(Scorer, "score", fragile)
    live.start()
    stand_in.add(ham(10))
    stand_in.add(answer(11, 10))
    stand_in.publish(answer(12, 10, SPAM_BODY))
    live.stored(answer(12, 10), verdict="spam")
    assert [line["link"] for line in live.logged("post set aside")] == [f"https://{SITE}/a/11"]
    assert not live.query("SELECT * FROM jobs WHERE job LIKE '%event%'")


def test_long_repetitive_posts_do_not_freeze_the_scanner(live, stand_in):
    live.start()
    posts = [ham(id, body=piece * (30_000 // len(piece))) for id, piece in enumerate(("a", "1 ", "<a "), 1)]
    for post in posts:
        stand_in.publish(post)
    for post in posts:
        live.stored(post, stage="full")


def test_a_model_that_fails_on_everything_loses_no_post(live, stand_in, monkeypatch):
    live.start()
    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "score", None)
        stand_in.publish(spam(10))
        until(lambda: "worker" in live.problems)
    live.stored(spam(10), stage="full", verdict="spam")


def test_a_bug_in_a_worker_is_reported_and_the_worker_carries_on(live, stand_in, monkeypatch):
    live.start()
    with monkeypatch.context() as patch:
        patch.setattr(scanner, "find_edits", None)
        stand_in.publish(spam(10))
        until(lambda: live.logged("worker problem"))
    assert "TypeError" in live.logged("worker problem")[0]["detail"]
    live.stored(spam(10), stage="full")


@pytest.fixture
def metasmoke(sdml):
    with MetasmokeStandIn() as stand_in:
        sdml.configure(metasmoke={"url": stand_in.url, "key": stand_in.key})
        yield stand_in


def start_weeks_after_the_first_run(live, sdml):
    with closing(Storage(sdml.database)) as storage, storage.state.write() as connection:
        notes.write(connection, "first run", time.time() - 40 * 86400)
    live.start()
    assert "sdml refresh" in until(lambda: live.problems.get("model"))


def test_the_nightly_refresh_fetches_both_sources_and_replaces_a_stale_model(live, stand_in, metasmoke, sdml):
    metasmoke.report(spam(1, label="spam"))
    stand_in.network.add(ham(2, created_at=datetime.now(UTC) - timedelta(days=20)), now=0, active=False)
    start_weeks_after_the_first_run(live, sdml)
    [line] = until(lambda: live.logged("refreshed") or live.logged("refresh problem"), 600)
    assert line["detail"].startswith("Activated")
    until(lambda: not live.problems)
    [status] = sdml.json("status")
    assert (status["corpus_spam"], status["corpus_ham"]) == (1, 1) and status["model"]
    stand_in.publish(spam(10))
    live.stored(spam(10), stage="full", verdict="spam")
    assert len(live.logged("refreshing")) == 1 and not stand_in.api.violations


def test_a_failed_nightly_refresh_is_reported_with_every_cause(rig, metasmoke, sdml):
    sdml.configure(metasmoke={"key": "mistyped"}, stackexchange={"max_requests_per_day": 0})
    rig.nightly = lambda *_: rig.command("fetch")
    rig.start().stop()
    rig.clock.sleep(2 * 86400)
    message = rig.start().problems["refresh"]
    assert "nightly refresh failed" in message
    assert "metasmoke refused the key" in message and "max_requests_per_day" in message
    assert len(rig.logged("refreshing")) == 1
