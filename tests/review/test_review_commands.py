import csv
import io
import json
import os
import pty
import select
import subprocess

from sdml.post import Post
from sdml.review.filters import waiting
from sdml.review.operators.identity import Identity
from sdml.review.terminal.session import Session

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e[bold red]"
FIXED_KEYS = {
    "site",
    "id",
    "kind",
    "link",
    "title",
    "p_spam",
    "verdict",
    "stage",
    "deleted",
    "label",
    "flagged_at",
}


def ids(sdml, *options):
    return [flag["id"] for flag in sdml.json("flags", *options)]


def test_flags_are_listed_newest_first_without_unsure_or_withdrawn_posts_unless_asked(office, sdml):
    office.scan(1, at=1714557600, stage="preview")
    office.delete(office.scan(2, site="askubuntu.com", body="see pills.example"))
    office.scan(3, "unsure")
    office.scan(4, "ham", withdrawn=True)
    office.scan(5, "ham")
    newest, oldest = sdml.json("flags")
    assert newest.keys() >= FIXED_KEYS
    assert (newest["id"], newest["label"]) == (2, None)
    assert newest["deleted"] is True
    assert (oldest["stage"], oldest["flagged_at"]) == ("preview", "2024-05-01T10:00:00Z")
    assert ids(sdml, "--unsure", "--withdrawn") == [4, 3, 2, 1]
    assert ids(sdml, "--since", "2h", "--site", "askubuntu.com", "--domain", "pills.example") == [2]
    assert ids(sdml, "--until", "2024-05-01", "--text", "weight") == [1]
    assert ids(sdml, "--limit", 1) == [2]


def test_exported_csv_holds_no_formula(office, sdml):
    titles = ["=1+1", "\t+1", " -1", "@SUM(A1)", 'a,"b"\r\n=c', "x;=1"]
    for id, title in enumerate(titles, start=1):
        office.scan(id, title=title, author="=cmd")
    rows = list(csv.DictReader(io.StringIO(sdml("flags", "--csv").stdout)))
    assert [row["title"] for row in rows[::-1]] == [
        "'=1+1",
        "' +1",
        "' -1",
        "'@SUM(A1)",
        'a,"b"  =c',
        "x;'=1",
    ]
    assert {row["author"] for row in rows} == {"'=cmd"}


def test_following_prints_each_new_flag_once(office, sdml):
    office.scan(1)
    with subprocess.Popen(sdml.command("flags", "--follow", "--json"), stdout=subprocess.PIPE) as follower:
        try:
            for id in (1, 2, 3):
                assert json.loads(follower.stdout.readline())["id"] == id
                office.scan(id + 1)
        finally:
            follower.kill()


def test_post_text_cannot_steer_a_terminal(office, sdml):
    for id in (1, 2):
        post = office.scan(id, title=ESCAPES, author=ESCAPES, body=f"pills {ESCAPES} &#27;[2J")
    commands = [
        ("flags",),
        ("flags", "--csv"),
        ("review",),
        ("label", post.link, "spam"),
    ]
    for command in commands:
        output = sdml(*command, input="q").stdout
        assert "[bold red]" in output
        assert not {*"\x1b\x07\x9b\u202e"} & {*output}


def test_label_takes_any_form_of_link_and_a_repeat_adds_nothing(office, sdml):
    office.scan(12, kind="answer", question_id=7)
    assert "Marked spam" in sdml("label", "https://superuser.com/questions/7/a-title/12#12", "spam").stdout
    assert "Already spam" in sdml("label", "//superuser.com/a/12/99", "spam").stdout
    as_rene = ("label", "superuser.com/a/12", "ham", "--who", "René")
    assert "marked superuser.com/a/12 spam" in sdml(*as_rene, "--if-undecided", ok=False).stderr
    assert "yours replaces that label" in sdml(*as_rene).stdout
    assert [flag["label"] for flag in sdml.json("flags")] == ["ham"]
    sdml("label", "superuser.com/a/12", "none")
    assert office.log() == [(12, "spam"), (12, "ham"), (12, None)]
    assert "not a link to a post" in sdml("label", "superuser.com", "spam", ok=False).stderr


def test_label_fetches_a_post_never_seen_and_the_miss_can_be_found(office, sdml, network):
    network.add(Post(site="superuser.com", id=7, title="Why is my disk slow?", body="<p>It clicks.</p>"))
    sdml("label", "https://superuser.com/q/7", "spam")
    assert (ids(sdml), ids(sdml, "--missed")) == ([], [7])
    assert "has no post 8" in sdml("label", "https://superuser.com/q/8", "spam", ok=False).stderr


def test_refetch_judges_the_text_on_the_site_and_never_the_stored_one_in_its_place(office, sdml, network):
    stored = office.scan(1)
    network.add(Post(site=stored.site, id=1, title="Why is my disk slow?", body="<p>It clicks.</p>"))
    network.faults.append("html")
    assert "HTTP 503" in sdml("label", stored.link, "ham", "--refetch", ok=False).stderr
    assert office.log() == []
    assert "Why is my disk slow?" in sdml("label", stored.link, "ham", "--refetch").stdout


def test_a_preview_whose_post_is_gone_can_still_be_labelled(office, sdml, network):
    sdml("label", office.scan(1, stage="preview").link, "spam")
    assert office.labels() == {1: "spam"}


def test_the_terminal_queue_takes_the_same_keys(office, sdml):
    for id in (5, 4, 3, 2, 1):
        office.scan(id)
    output = sdml("review", input="sxhujkojscq").stdout
    assert office.log() == [(1, "spam"), (3, "ham"), (3, None), (3, "other"), (5, "spam")]
    assert "!!/report https://superuser.com/questions/4" in output


def test_the_terminal_decides_a_wave_without_its_unticked_members(office, sdml):
    for id, reputation in ((4, 1), (3, 500), (2, 1), (1, 1)):
        office.scan(id, body="Call +1 800 555 0199", reputation=reputation)
    assert "4 posts on 1 site, sharing 8005550199" in sdml("review", input="mts").stdout
    assert office.labels() == {1: "spam", 4: "spam"}


def test_the_terminal_refuses_a_second_label_until_it_is_overruled_and_undo_reopens_its_post(office):
    office.scan(2)
    post, desk = office.scan(1), office.desk()
    ada, bo = (Session(desk, waiting(), Identity(name, "local"), live=False) for name in ("ada", "bo"))
    assert (ada.open.item.post.id, bo.open.item.post.id) == (1, 2)
    bo.move(-1)
    ada.decide("spam")
    bo.decide("ham")
    assert "ada marked superuser.com/questions/1 spam" in bo.message
    bo.overrule()
    bo.undo()
    assert post.title in bo.message and bo.open.item.post == post
    assert office.log() == [(1, "spam"), (1, "ham"), (1, "spam")]


def test_on_a_real_terminal_a_new_flag_appears_and_one_key_decides_it(office, sdml, until):
    ours, theirs = pty.openpty()
    shown = bytearray()

    def shows(words):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 65536))
        return words in shown

    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(sdml.command("review"), env=environment, **streams) as review:
        try:
            until(lambda: shows(b"Nothing is waiting"))
            office.scan(1, stage="preview", body="Burn fat ...")
            until(lambda: shows(b"superuser.com/questions/1"))
            office.scan(1, body="Burn fat with zorblax")
            until(lambda: shows(b"zorblax"))
            until(lambda: shows(b"1 post marked spam") or not os.write(ours, "ы".encode()))
        finally:
            review.kill()
    assert office.labels() == {1: "spam"}
