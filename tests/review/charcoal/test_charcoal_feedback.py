"""Learning from Charcoal: the websocket, its gaps, and what each kind of feedback teaches."""

import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest
import requests
from alembic.command import upgrade
from alembic.config import Config
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import create_engine

from sdml.demo.metasmoke import timestamp
from sdml.demo.metasmoke_writes import Volunteer
from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.charcoal.comparison import compare
from sdml.review.charcoal.following import Follower
from sdml.review.charcoal.lookup import look_up_reports
from sdml.review.charcoal.teaching import ask_and_teach, teach
from sdml.review.filters import waiting
from sdml.sources.metasmoke.api import Metasmoke
from sdml.store.database import MIGRATIONS, Database
from sdml.store.state.charcoal import heard, outbox, reported
from sdml.store.state.review import labels

OTHER = Volunteer(2, "another invented volunteer")
UNSEEN = Post(
    site="askubuntu.com",
    id=77,
    kind="answer",
    author="invented",
    reputation=1,
    body="<p>My cousin's alpaca farm sends warm hand-knitted socks to every reader who writes.</p>",
)


class Pupil:
    """The daemon's workers, a step at a time."""

    def __init__(self, office, metasmoke, longest_silence=30):
        self.desk, self.metasmoke = office.desk(), metasmoke
        self.state, self.api = office.storage.state, Metasmoke(self.desk.settings.metasmoke)
        self.follower = Follower(self.state, self.desk.settings.metasmoke, longest_silence)

    def catch_up(self):
        """Take in all that has happened so far. A last report marks the end of it."""
        self.follower.listen()
        self.follower.fill_gap()
        end = self.metasmoke.report(
            Post(site="end.example", id=len(self.metasmoke.rows) + 1, title="The end")
        )
        while True:
            self.follower.listen()
            with self.state.read() as connection:
                if end["id"] in [each.report.id for each in heard.newest(connection, 1)]:
                    break
        teach(self.state, time.time() + 1)
        for _ in range(3):
            ask_and_teach(self.state, self.api, time.time() + 1)

    def lose_connection(self):
        self.metasmoke.drop_sockets()
        with pytest.raises(SdmlError, match="dropped"):
            while True:
                self.follower.listen()

    def taught(self):
        self.catch_up()
        with self.state.read() as connection:
            return {row.post.id: row.label for row in labels.standing(connection).values()}

    def queue(self):
        return sorted(item.post.id for wave in self.desk.queue(waiting()) for item in wave.members)


@pytest.fixture
def pupil(office, metasmoke):
    pupil = Pupil(office, metasmoke)
    with closing(pupil.follower):
        pupil.catch_up()
        yield pupil


def test_feedback_on_a_post_that_sdml_never_saw_flags_its_repost_and_a_reversal_undoes_that(
    office, metasmoke, until
):
    desk, url = office.desk(), office.serve()
    repost = replace(UNSEEN, id=78, site="superuser.com")
    assert desk.explain(repost).verdict != "spam"
    until(lambda: metasmoke.subscribers)
    row = metasmoke.report(UNSEEN)
    metasmoke.give_feedback(row, "tpu-")
    until(lambda: desk.explain(repost).verdict == "spam")
    page = requests.get(f"{url}charcoal").text
    assert LexborHTMLParser(page).css_first("#heard .badge").text() == "spam" and metasmoke.key not in page
    metasmoke.give_feedback(row, "fp-")
    until(lambda: desk.explain(repost).verdict != "spam")


@pytest.mark.parametrize(
    ("types", "label"),
    [
        (["tp"], "spam"),
        (["fpu-"], "ham"),
        (["naa"], "ham"),
        (["tp-"], "other"),
        (["tp", "tp-"], "other"),
        (["tp-", "tpu"], "spam"),
        (["tpu-", "fp-"], None),
        (["ignore"], None),
    ],
)
def test_what_feedback_teaches_and_whether_it_settles_a_flag(office, metasmoke, pupil, types, label):
    row = metasmoke.report(office.scan(1, kind="answer"))
    for number, type in enumerate(types, start=1):
        metasmoke.give_feedback(row, type, Volunteer(number, "invented"))
    assert pupil.taught().get(1) == label
    assert pupil.queue() == ([] if label else [1])
    assert pupil.desk.stored("superuser.com", 1).reported


def test_a_conflict_unteaches_until_it_is_resolved_and_repeats_add_nothing(office, metasmoke, pupil):
    row = metasmoke.report(office.scan(1))
    metasmoke.give_feedback(row, "tpu-")
    assert pupil.taught() == {1: "spam"}
    metasmoke.give_feedback(row, "fp-", OTHER)
    assert pupil.taught() == {} and pupil.queue() == [1]
    for type in (None, "tpu", "tpu-"):
        metasmoke.give_feedback(row, type, OTHER)
        assert pupil.taught() == {1: "spam"}
    with pupil.state.read() as connection:
        assert [row.label for row in labels.after(connection, 0)] == ["spam", None, "spam"]


def test_an_operators_label_outranks_charcoals_whichever_came_first(office, metasmoke, pupil):
    first, second = office.scan(1), office.scan(2)
    pupil.desk.label(first, "ham", who="ada")
    for post in (first, second):
        metasmoke.give_feedback(metasmoke.report(post), "tpu-")
    assert pupil.taught() == {1: "ham", 2: "spam"}
    pupil.desk.label(second, "ham", who="ada")
    pupil.desk.label(first, None, who="ada")
    assert pupil.taught() == {1: "spam", 2: "ham"}


def test_clearing_one_text_does_not_hide_the_spam_that_it_is_edited_into(office, metasmoke, pupil):
    office.scan(1)
    for id in (1, 2):
        honest = Post(site="superuser.com", id=id, title="Why?", body="<p>Is a < b?</p>")
        metasmoke.give_feedback(metasmoke.report(honest), "fp-")
    pupil.catch_up()
    office.scan(2)
    office.scan(3, title="Why?", body="<p>Is a &lt; b?</p>")
    metasmoke.give_feedback(metasmoke.report(replace(honest, id=3)), "fp-")
    look_up_reports(pupil.state, pupil.api, time.time())
    assert pupil.taught() == {1: "ham", 2: "ham", 3: "ham"}
    assert pupil.queue() == [1, 2]


def test_a_gap_is_filled_from_the_api_also_for_an_old_report_and_after_a_failure(metasmoke, pupil):
    old = metasmoke.report(UNSEEN, created_at="2020-01-01T00:00:00.000Z")
    metasmoke.give_feedback(old, "tpu-")
    assert pupil.taught() == {77: "spam"}
    pupil.lose_connection()
    metasmoke.give_feedback(old, "fp-")
    metasmoke.give_feedback(metasmoke.report(replace(UNSEEN, id=78)), "tpu-")
    metasmoke.give_feedback(metasmoke.report(replace(UNSEEN, id=79)), "tp-")
    metasmoke.faults.extend(["html", "truncate"])
    for _ in range(2):
        with pytest.raises(SdmlError):
            pupil.catch_up()
    assert pupil.taught() == {77: "ham", 78: "spam", 79: "other"}


def test_a_true_positive_of_unknown_type_waits_for_the_api_and_holds_up_no_other(metasmoke, pupil):
    row = metasmoke.report(replace(UNSEEN, label="spam"))
    metasmoke.give_feedback(metasmoke.report(replace(UNSEEN, id=78)), "tpu-")
    metasmoke.faults_at[f"/api/v2.0/feedbacks/post/{row['id']}"].append("html")
    with pytest.raises(SdmlError):
        pupil.catch_up()
    with pupil.state.read() as connection:
        assert list(labels.standing(connection)) == ["askubuntu.com/78"]
    assert pupil.taught() == {77: "spam", 78: "spam"}


def test_bad_and_late_frames_change_nothing(metasmoke, pupil):
    row = metasmoke.report(UNSEEN)
    stale = row | {"updated_at": "2020-01-01T00:00:00.000Z"}
    metasmoke.give_feedback(row, "tpu-")
    objects = [stale, None, [], {"id": "x"}, row | {"id": 10**30}, row | {"link": None}, dict.fromkeys(row)]
    events = [
        {"event_class": kind, "event_type": "update", "object": each}
        for each in objects
        for kind in ("Post", "Feedback")
    ]
    for frame in ("", "{", "[" * 100_000, [], {"message": 5}, *({"message": event} for event in events)):
        metasmoke.broadcast(frame)
    assert pupil.taught() == {77: "spam"}


def test_a_refused_key_a_refused_handshake_and_silence_are_each_named(office, metasmoke, until):
    def failure():
        with pytest.raises(SdmlError) as caught:
            while True:
                follower.listen()
        assert "metasmoke-secret" not in str(caught.value)
        return str(caught.value)

    def connects():
        with suppress(SdmlError):  # a busy machine can take longer than the silence that is allowed
            return follower.listen() is None

    follower = Pupil(office, metasmoke).follower
    metasmoke.down = True
    assert "refused the handshake (HTTP 503)" in failure()
    metasmoke.down, metasmoke.key = False, "another key"
    assert "refused the key" in failure()
    metasmoke.key = "metasmoke-secret"
    follower = Pupil(office, metasmoke, longest_silence=1).follower
    until(connects)
    metasmoke.silent = True
    assert "silent for 1 s" in failure()


def test_the_dashboard_says_who_was_first_and_what_each_missed(office, metasmoke, pupil):
    now = time.time()
    posts = [office.scan(1, at=now - 90), office.scan(2, at=now + 30), office.scan(3, "ham"), UNSEEN]
    overruled, cleared = office.scan(6), office.scan(7)
    for post in (*posts, overruled, cleared):
        row = metasmoke.report(post, created_at=timestamp(datetime.fromtimestamp(now, UTC)))
        metasmoke.give_feedback(row, "fp-" if post is cleared else "tpu-")
    pupil.desk.label(overruled, "ham", who="ada")
    for post in (office.scan(4), office.scan(5, "ham")):
        pupil.desk.label(post, "spam", who="ada")
    look_up_reports(pupil.state, pupil.api, time.time())
    pupil.catch_up()
    groups = compare(pupil.desk, now - 3600)
    assert [sorted(find.id for find in group) for group in groups] == [[1], [2], [4], [3, 77], [5]]
    shown = LexborHTMLParser(requests.get(f"{office.serve()}dashboard").text).css_first("#comparison")
    assert [figure.text() for figure in shown.css("b")] == ["1", "1", "1", "2", "1"]
    assert "by 1 min at the median" in shown.text() and "1 of them never scanned" in shown.text()


def test_what_the_first_release_knew_of_reports_survives_the_upgrade(tmp_path):
    path, config = tmp_path / "old.db", Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(MIGRATIONS / "state"))
    engine = create_engine(f"sqlite:///{path}")
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        upgrade(config, "0002")
        connection.exec_driver_sql("INSERT INTO reports VALUES (5, 1, 1000.0)")
    engine.dispose()
    with closing(Database(path, "state")) as state, state.read() as connection:
        assert reported.checked_at(connection, [5]) == {5: 1000.0} and not outbox.under_way(connection)
    with closing(sqlite3.connect(path)) as plain:
        assert plain.execute("SELECT reported, consensus FROM reports").fetchall() == [(1, None)]
