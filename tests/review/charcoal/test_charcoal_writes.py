"""Giving back: the token, the outbox, and the keys on the page and in the terminal."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from msgspec.structs import replace
from playwright.sync_api import expect
from review_helpers import press

from sdml.demo.metasmoke_writes import Volunteer
from sdml.errors import SdmlError
from sdml.live.monitor.charcoal_checks import charcoal_checks
from sdml.review.charcoal import giving
from sdml.review.charcoal.courier import Courier
from sdml.review.charcoal.keys import CharcoalKeys
from sdml.review.operators import accounts
from sdml.review.operators.identity import Identity, local_account
from sdml.sources.metasmoke.writes import MetasmokeWriter
from sdml.store.credentials import Credentials
from sdml.store.state.charcoal import outbox
from sdml.store.state.review.decisions import Seen

ADA, BOB = Identity("ada", "operator"), Identity("bob", "operator")
REPORT = "/api/v2.0/posts/report"


class Counter:
    """An operator's requests and a courier whose clock the test moves."""

    def __init__(self, office):
        self.desk = office.desk()
        self.courier, self.ahead = Courier(self.desk), 0

    def ask(self, act, post, who=ADA):
        return giving.ask(self.desk, who, act, post.site, post.id, post.text_hash)

    def after(self, *waits):
        """Each write's progress, oldest first, after a step at the end of each of these waits."""
        for seconds in waits:
            self.ahead += seconds
            self.courier.step(time.time() + self.ahead)
        return [write.progress for write in self.writes()]

    def writes(self):
        with self.desk.storage.state.read() as connection:
            return outbox.newest(connection, 1000)[::-1]


@pytest.fixture
def ada(connect):
    return connect("ada")


@pytest.fixture
def counter(office, ada):
    return Counter(office)


def test_connect_keeps_the_token_private_and_can_forget_it(sdml, metasmoke):
    volunteer, credentials = Volunteer(7, "Ada L"), Credentials(sdml.database)
    assert "10 minutes" in sdml("connect", "metasmoke", "--code", "0bad0bad", ok=False).stderr
    assert "not a named operator" in sdml("connect", "metasmoke", "--who", "somebody", ok=False).stderr
    done = sdml("connect", "metasmoke", input=f" {metasmoke.writes.approve(volunteer)}\n")
    assert "/oauth/request?key=" in done.stderr and "as Ada L" in done.stdout
    assert volunteer.token not in done.stdout + done.stderr
    assert credentials.path.stat().st_mode & 0o777 == 0o600
    assert credentials.accounts()[local_account().name].sends_labels_after is None
    sdml("connect", "metasmoke", "--send-labels")
    account = credentials.accounts()[local_account().name]
    assert (account.token, account.sends_labels_after) == (volunteer.token, 0)
    sdml("connect", "metasmoke", "--forget")
    assert volunteer.token not in credentials.path.read_text()


def test_a_report_and_a_flag_wait_out_the_undo_window_and_go_once_and_in_order(office, metasmoke, counter):
    post = office.scan(1)
    metasmoke.writes.reportable.append(post)
    for act in ("report", "flag") * 2:
        counter.ask(act, post)
    assert counter.after(0) == ["waiting", "waiting"] and not metasmoke.calls
    assert counter.after(11) == ["sent", "waiting"]
    assert counter.after(4, 4) == ["arrived", "arrived"]
    assert counter.ask("flag", post).progress == "arrived"
    counter.after(11, 11)
    assert metasmoke.writes.taken == [("ada", "report", post.link), ("ada", "flag", post.link)]


def test_only_its_owner_takes_a_write_back_and_only_before_it_goes(office, metasmoke, counter, connect):
    connect("bob")
    first, second = office.scan(1), office.scan(2)
    counter.ask("report", first)
    write = counter.ask("report", second)
    with pytest.raises(SdmlError, match="ada has reported it"):
        counter.ask("report", second, BOB)
    with pytest.raises(SdmlError, match="Nothing of yours"):
        giving.take_back(counter.desk, BOB, write.id)
    assert giving.take_back(counter.desk, ADA).post == second
    assert counter.after(11) == ["sent", "taken back"]
    with pytest.raises(SdmlError, match="cannot be taken back"):
        giving.take_back(counter.desk, ADA)
    assert metasmoke.writes.taken == [("ada", "report", first.link)]


def test_what_cannot_be_written_is_refused_with_the_reason(office, counter):
    post, deleted = office.scan(1), office.scan(2)
    office.delete(deleted)
    for who, target, reason in (
        (Identity("ada", "claimed"), post, "named operator"),
        (BOB, post, "connect metasmoke"),
        (ADA, replace(post, body="Another text"), "text changed"),
        (ADA, deleted, "deleted"),
    ):
        with pytest.raises(SdmlError, match=reason):
            counter.ask("report", target, who)
    counter.ask("flag", post)
    assert counter.after(11) == ["failed"] and "not been reported" in counter.writes()[0].note


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda metasmoke, ada: setattr(ada, "token", "revoked"), "connect metasmoke"),
        (lambda metasmoke, ada: setattr(ada, "is_reviewer", False), "reviewer role"),
        (lambda metasmoke, ada: setattr(ada, "may_flag", False), "Authenticate"),
        (lambda metasmoke, ada: setattr(metasmoke.writes, "read_only_key", True), "only read"),
    ],
)
def test_a_refusal_is_shown_never_retried_and_known_to_doctor(office, metasmoke, ada, counter, spoil, reason):
    metasmoke.report(post := office.scan(1))
    check = charcoal_checks(counter.desk.settings, office.storage.state)["writes"]
    assert "ada as ada" in check()
    spoil(metasmoke, ada)
    counter.ask("flag", post)
    assert counter.after(11, 11) == ["failed"] and reason in counter.writes()[0].note
    assert sum(call.method == "POST" for call in metasmoke.calls) == 1
    with pytest.raises(SdmlError, match=reason):
        check()


@pytest.mark.parametrize(("fault", "end"), [("hang", "arrived"), ("truncate", "arrived"), ("html", "failed")])
def test_a_write_with_no_clear_answer_is_looked_for_and_never_sent_again(
    office, metasmoke, counter, fault, end
):
    post, other = office.scan(1), office.scan(2)
    metasmoke.writes.reportable.append(post)
    row = metasmoke.report(other)
    metasmoke.faults_at[REPORT].append(fault)
    metasmoke.faults_at[f"/api/v2.0/posts/{row['id']}/flag"].append("truncate" if fault == "hang" else fault)
    counter.courier = Courier(counter.desk, timeout=5 if fault == "hang" else 60)
    counter.ask("report", post)
    counter.ask("flag", other)
    assert counter.after(11, 4, 400) == [end, "unknown"]
    assert counter.ask("flag", other).progress == "unknown"
    assert sum(call.method == "POST" for call in metasmoke.calls) == 2


def test_a_write_outlasts_an_outage_and_a_restart_but_not_an_hour(office, metasmoke, counter):
    counter.ask("report", office.scan(1))
    metasmoke.down = True
    with pytest.raises(SdmlError):
        counter.after(11)
    assert "tried again" in counter.writes()[0].note
    metasmoke.down = False
    counter.courier = Courier(counter.desk)
    assert counter.after(1) == ["sent"]
    counter.ask("report", office.scan(2))
    assert counter.after(3600) == ["failed", "failed"] and len(metasmoke.writes.taken) == 1


def test_a_process_that_dies_while_sending_leaves_nothing_to_send_again(
    office, metasmoke, counter, monkeypatch
):
    def send_and_die(*arguments):
        flag(*arguments)
        raise SystemExit

    flag = MetasmokeWriter.flag
    metasmoke.report(post := office.scan(1))
    counter.ask("flag", post)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(MetasmokeWriter, "flag", send_and_die)
        counter.after(11)
    counter.courier = Courier(counter.desk)
    assert counter.after(1) == ["sending"] and counter.after(200) == ["unknown"]
    assert len(metasmoke.writes.taken) == 1


def test_a_flag_obeys_the_backoff_of_the_one_before(office, metasmoke, counter):
    metasmoke.writes.backoff = 60
    for post in (office.scan(1), office.scan(2)):
        metasmoke.report(post)
        counter.ask("flag", post)
    assert counter.after(11, 11) == ["arrived", "waiting"] and counter.after(60) == ["arrived", "arrived"]


def test_racing_couriers_faults_and_repeated_presses_never_send_anything_twice(office, metasmoke, counter):
    chance, posts = random.Random(1), [office.scan(id) for id in range(1, 7)]
    metasmoke.writes.reportable += posts
    couriers = [Courier(counter.desk) for _ in range(3)]

    def step(courier):
        with suppress(SdmlError):
            courier.step(time.time() + 11 + 4 * turn)

    with ThreadPoolExecutor(3) as pool:
        for turn in range(12):  # noqa: B007 (step reads it)
            for _ in range(3):
                with suppress(SdmlError):
                    counter.ask(chance.choice(["report", "flag"]), chance.choice(posts))
            metasmoke.faults.extend(chance.choices([None, None, None, "truncate", "html"], k=3))
            list(pool.map(step, couriers))
    assert 4 <= len(metasmoke.writes.taken) == len(set(metasmoke.writes.taken))


def test_only_the_chosen_and_proven_labels_that_still_stand_become_feedback(
    office, metasmoke, counter, connect
):
    posts, desk = [office.scan(id) for id in range(1, 10)], counter.desk
    for post in posts[:-2]:
        metasmoke.report(post)
    metasmoke.report(replace(posts[7], body="<p>An earlier text</p>"))
    desk.label(posts[0], "spam", who="bob", trusted=True)
    connect("bob", sends_labels_after=1)
    desk.label(posts[1], "spam", who="ada", trusted=True)
    desk.label(posts[2], "spam", who="bob", trusted=False)
    for post, label in zip(posts[3:], ["spam", "spam", "spam", "other", "spam", "spam"], strict=True):
        desk.label(post, label, who="bob", trusted=True)
    counter.after(0)
    desk.label(posts[4], None, who="bob", trusted=True)
    desk.label(posts[5], "ham", who="bob", trusted=True)
    assert not metasmoke.writes.taken
    counter.after(11, 11)
    assert metasmoke.writes.taken == [("bob", "tp", posts[3].link), ("bob", "fp", posts[5].link)]


def test_a_colleagues_undo_sends_no_label_from_before_the_choice(office, metasmoke, counter, connect):
    metasmoke.report(post := office.scan(1))
    counter.desk.label(post, "spam", who="bob", trusted=True)
    connect("bob", sends_labels_after=1)
    counter.desk.decide([Seen.of(post, "spam")], "ham", who="ada", action="a slip")
    counter.desk.undo("a slip", who="ada")
    assert office.labels() == {1: "spam"} and counter.after(0, 11) == []


def test_the_shared_password_cannot_write_as_a_connected_operator(office, counter):
    post = office.scan(1)
    office.sdml.configure(web={"password": "a shared password"})
    url, shared = office.serve(), ("ada", "a shared password")
    asking = {"act": "report", "site": post.site, "id": post.id, "text_hash": post.text_hash}
    refused = requests.post(f"{url}charcoal/outbox", json=asking, auth=shared)
    assert refused.status_code == 400 and "named operator" in refused.text and not counter.writes()
    assert "data-write" not in requests.get(url, auth=shared).text
    own = {"Authorization": f"Bearer {accounts.add(office.storage.state, 'ada', 'a password of her own')}"}
    assert requests.post(f"{url}charcoal/outbox", json=asking, headers=own).json()["progress"] == "waiting"


def test_the_terminal_asks_before_it_reports(office, counter):
    post, keys = office.scan(1), CharcoalKeys(counter.desk, ADA)
    assert keys.press("s", post) is None
    assert "blacklist its author" in keys.press("p", post)
    assert keys.press("s", post) == "Not reported." and not counter.writes()
    keys.press("p", post)
    keys.press("y", office.scan(2))
    assert f"report on {post.key}: goes out in" in keys.status()
    assert "Took back your report" in keys.press("z", None)
    assert "connect metasmoke" in CharcoalKeys(counter.desk, BOB).press("f", post)


def test_a_late_reply_does_not_hide_a_write_that_can_be_taken_back(
    office, metasmoke, connect, page, monkeypatch, pinned_scores
):
    def hold_the_first(route):
        asked.append(route)
        if len(asked) > 1:
            route.continue_()

    connect(local_account().name)
    office.scan(1)
    monkeypatch.setattr(giving, "UNDO_SECONDS", 1000)
    asked = []
    page.route("**/charcoal/outbox", hold_the_first)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(office.serve())
    press(page, "p")
    expect(page.locator("#outbox li")).to_contain_text(["goes out in"])
    row = page.locator("#outbox li").element_handle()
    asked[0].fulfill(json={"writes": []})
    with page.expect_request_finished(lambda request: request.url.endswith("/outbox") and len(asked) > 3):
        pass
    assert row.evaluate("row => row.isConnected")


def test_the_page_asks_reports_takes_back_and_shows_arrival(
    office, metasmoke, connect, page, monkeypatch, pinned_scores
):
    def answer(dialog):
        questions.append(dialog.message)
        dialog.accept() if len(questions) > 1 else dialog.dismiss()

    volunteer, post, questions = connect(local_account().name), office.scan(1), []
    metasmoke.writes.reportable.append(post)
    monkeypatch.setattr(giving, "UNDO_SECONDS", 1000)
    page.on("dialog", answer)
    page.goto(office.serve())
    for key in "pp":
        press(page, key)
    expect(page.locator("#outbox li")).to_contain_text(["goes out in"])
    assert "blacklist its author" in questions[0]
    page.keyboard.press("z")
    expect(page.locator("#outbox li")).to_contain_text(["taken back"])
    monkeypatch.setattr(giving, "UNDO_SECONDS", 0)
    press(page, "p")
    expect(page.locator("#outbox li").first).to_contain_text("arrived")
    assert metasmoke.writes.taken == [(volunteer.name, "report", post.link)]
    assert volunteer.token not in page.content()
