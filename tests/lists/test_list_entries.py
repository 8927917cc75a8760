"""The operators' own entries. All posts are invented."""

import json
import pickle
import shlex
import sqlite3
from contextlib import closing

import msgspec
import pytest
from alembic.command import upgrade
from alembic.config import Config
from sqlalchemy import create_engine

from sdml.errors import SdmlError
from sdml.lists.matching.matcher import Lists
from sdml.lists.matching.traces import could_hit
from sdml.lists.parsing import entry_for_contact, make_entry
from sdml.post import Post
from sdml.store.database import MIGRATIONS
from sdml.store.state.lists import list_entries
from sdml.text.reading import read


def hits(entry, body, **fields):
    post = Post(body=f"<p>{body}</p>", **fields)
    found = bool(Lists.of([entry]).matching(read(post)))
    assert could_hit(entry)(msgspec.json.encode(post)) or not found, "a preview would miss this hit"
    return found


@pytest.mark.parametrize(
    ("kind", "value", "hit", "spared"),
    [
        (
            "domain",
            "youtube.com/@pills",
            "https://m.youtube.com/@Pills/videos",
            "https://youtube.com/@pills2",
        ),
        (
            "link",
            "https://youtu.be/INVENTED001",
            "https://www.youtube.com/watch?v=INVENTED001",
            "https://youtu.be/x",
        ),
        ("link", "t.me/pill_king", "https://t.me/s/pill_king", "https://t.me/s/pill_kings"),
        ("link", "t.me/pill_king", "Telegram: @Pill_King", "Skype: pill_king"),
        ("link", "wa.me/18335550147", "api.whatsapp.com/send?phone=18335550147", "wa.me/18335550148"),
        ("link", "api.whatsapp.com/send?phone=18335550147", "wa.me/+18335550147", "wa.me/18335550148"),
        ("domain", "www.pills.example", "write to sales@shop.pills.example", "https://best-pills.example"),
        ("domain", "pills.example", "pills dot example", "https://pills.example.org"),
        ("domain", "café.example", "https://xn--caf-dma.example", "https://cafe.example"),
        ("domain", "пример.рф", "https://пример.рф/a", "https://другой.рф"),
        ("phrase", "c++", "Learn C++ today", "Learn C today"),
        ("phrase", ".net", "for .NET only", "the net effect"),
        ("phrase", "free trial", "FREE-<b>tr</b>іal", "carefree trials"),
        ("phrase", "cheap pills", "c h e a p  p i l l s", "cheap spills"),
        ("phrase", "สล็อตเว็บตรง", "เล่นสล็อตเว็บตรงวันนี้", "เล่นเกมวันนี้"),
        ("phrase", "办理毕业证", "快速办理·毕业证书", "办理护照"),
        ("phrase", "सट्टा", "आज सट्टा खेलो", "आज सटीक खेलो"),
        ("phrase", "drspell@gmail.com", "drspell at gmail dot com", "spell@gmail.com"),
        ("regex", r"baba\W?ji", "Ask 𝐁𝐚𝐛𝐚-ji", "baba w ji"),
        ("regex", r"caf[é]\s+noir", "café noir", "cafe blanc"),
        ("number", "+33 6 12 34 56 78", "06 12 34 56 78 24/7", "06 12 34 56 79"),
        ("number", "1-800-555-0199", "٨٠٠ ٥٥٥ ٠١٩٩", "1-800-555-0198"),
    ],
)
def test_an_entry_hits_what_was_meant_and_no_more(kind, value, hit, spared):
    entry = make_entry(kind, value, "block")
    assert hits(entry, hit)
    assert not hits(entry, spared)


@pytest.mark.parametrize(
    "author", ["https://www.superuser.com/users/42/x", "stackexchange.com/users/7", "ÉVE  x"]
)
def test_an_author_is_a_profile_an_account_or_a_name(author):
    entry = make_entry("author", author, "block")
    assert hits(entry, "Hello", site="superuser.com", author="Eve X", author_id=42, account_id=7)
    assert not hits(entry, "Eve X", site="superuser.com", author="Eve Xu", author_id=421, account_id=71)


@pytest.mark.parametrize(
    ("kind", "value", "reason"),
    [
        ("phrase", r"baba\W?ji", r"sdml block regex 'baba\W?ji'"),
        ("domain", r"pills\.example", "sdml block regex"),
        ("phrase", "colou?r", "sdml block regex"),
        ("link", "pills.example/buy*", "covers all that follows"),
        ("domain", "a.com, b.com", "entry of its own"),
        ("domain", "a.com,b.com", "entry of its own"),
        ("domain", "someone@gmail.com", "e-mail address"),
        ("domain", "co.uk", "no domain"),
        ("link", "mega.nz/#abc", "after '#'"),
        ("author", "https://superuser.com/questions/12/why", "no author"),
        ("number", "800-555-0199, 800-555-0198", "not one number"),
        ("phrase", "\u200b", "no visible text"),
        ("regex", "(pills", "not a valid regex"),
        ("regex", "pills|", "every post"),
        ("regex", "(a{999}){999}", "repeats"),
        ("regex", "(" * 999 + "a" + ")" * 999, "too deeply"),
    ],
)
def test_what_cannot_be_stored_as_meant_is_refused_with_the_reason(kind, value, reason):
    with pytest.raises(SdmlError) as refusal:
        make_entry(kind, value, "block")
    assert reason in str(refusal.value)


def test_each_contact_of_a_post_makes_an_entry_that_hits_it():
    body = (
        "https://t.me/pillshop https://bit.ly/Abc1 https://pills.example/x dr@mail.example Call +65 6123 4567"
    )
    contacts = read(Post(body=body)).contacts
    assert len(contacts) >= 5
    assert all(hits(entry_for_contact(contact, "block"), body) for contact in contacts)


def test_the_reported_evasions_of_a_block(keeper, real_data):
    lines = (real_data / "cases" / "reports.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case.get("setup", "").startswith("block")]
    assert cases
    for setup in {case["setup"] for case in cases}:
        keeper(*shlex.split(setup))
    for case in cases:
        [score] = keeper.model.get().score([msgspec.convert(case, Post)], explain=True)
        blocked = any(clue.kind.startswith("blocked") for clue in score.clues)
        assert blocked == (case["expect"] == "spam"), case["note"]
        assert score.verdict == "spam" or not blocked


def test_a_watch_queues_a_post_without_flagging_it_and_the_clues_add_up(keeper):
    before = keeper.score("the zorblax driver")
    keeper("watch", "phrase", "zorblax")
    after = keeper.score("the zorblax driver")
    assert (before.verdict, after.verdict) == ("ham", "unsure")
    assert after.log_odds == pytest.approx(
        before.log_odds + keeper.clues("the zorblax driver")["watched phrase"].weight
    )
    keeper("block", "regex", "driver")
    assert keeper.score("the zorblax driver").verdict == "spam"
    keeper("unlist", "regex", "driver")
    assert keeper.score("the zorblax driver").verdict == "unsure"


def test_an_entry_for_one_site_replaces_the_networks_there_alone(keeper):
    keeper("block", "phrase", "zorblax")
    keeper("allow", "phrase", "zorblax", "--site", "https://fitness.stackexchange.com/")
    assert set(keeper.clues("zorblax")) == {"blocked phrase"}
    assert set(keeper.clues("zorblax", site="fitness.stackexchange.com")) == {"allowed phrase"}
    assert "on no list" in keeper("unlist", "phrase", "zorblax", "--site", "askubuntu.com", ok=False).output


def test_an_allowed_author_is_cleared_but_an_allowed_domain_yields_to_a_block(keeper):
    keeper("block", "phrase", "zorblax")
    keeper("allow", "domain", "docs.example")
    keeper("allow", "author", "superuser.com/users/42")
    assert keeper.score("zorblax at https://docs.example").verdict == "spam"
    assert keeper.score("zorblax", author_id=42).verdict == "ham"
    assert "domain:docs.example" in keeper.model.lists.get().allowed_contacts


def test_the_command_says_first_what_it_replaces_changes_and_endangers(keeper):
    keeper.label("zorblax", "ham", id=1)
    keeper("block", "number", "+1 (800) 555-0199", "--who", "ada")
    assert "ada put it on the block list" in keeper("allow", "number", "8005550199", "--preview").stdout
    assert "nothing to add" in keeper("block", "number", "8005550199").stdout
    assert "it is a link entry" in keeper("block", "domain", "youtube.com/@pills", "--preview").stdout
    assert "1 of 1 posts known to be legitimate" in keeper("block", "phrase", "the", "--preview").stdout
    [entry] = map(json.loads, keeper("lists", "--json").stdout.splitlines())
    assert (entry["value"], entry["action"], entry["who"]) == ("+1 (800) 555-0199", "block", "ada")


def test_hits_are_counted_on_labels_before_and_after_an_entry_and_follow_a_correction(keeper):
    def counts():
        return [
            (each["spam"], each["ham"])
            for each in map(json.loads, keeper("lists", "--json").stdout.splitlines())
        ]

    keeper.label("zorblax quux", "spam", id=1)
    keeper("watch", "phrase", "zorblax")
    keeper.label("zorblax", "spam", id=2)
    assert counts() == [(2, 0)]
    keeper("watch", "phrase", "quux")
    keeper.label("zorblax", "ham", id=2)
    assert counts() == [(1, 1), (1, 0)]
    keeper.label("zorblax", None, id=2)
    assert counts() == [(1, 0), (1, 0)]


def test_an_export_imports_whole_and_overrules_nothing(keeper):
    entries = [("regex", " a\\b"), ("link", "bit.ly/Abc"), ("phrase", "สล็อต"), ("number", "+65 6123 4567")]
    for kind, value in entries:
        keeper("watch", kind, value, "--site", "superuser.com", "--who", "ada")
    exported = keeper("lists", "export").stdout
    for kind, value in entries:
        keeper("unlist", kind, value, "--site", "superuser.com")
    file = keeper.sdml.folder / "entries.jsonl"
    file.write_text(exported + "{broken\n", encoding="utf-16")
    assert "5 lines: 4 loaded, 1 skipped" in keeper("lists", "import", file).stdout
    assert keeper("lists", "export").stdout == exported
    keeper("allow", "link", "bit.ly/abc", "--site", "superuser.com", "--who", "bob")
    assert "line 2 skipped: bob has it on the allow list" in keeper("lists", "import", file).stdout


def test_new_entries_can_be_followed_and_the_lists_cross_to_another_process(keeper):
    keeper("block", "phrase", "first")
    with keeper.storage.state.read() as connection:
        cursor = list_entries.last_id(connection)
    keeper("watch", "regex", "sec.nd")
    with keeper.storage.state.read() as connection:
        assert [entry.value for entry in list_entries.added_since(connection, cursor)] == ["sec.nd"]
    lists = keeper.model.lists.get()
    assert lists is keeper.model.lists.get()
    assert len(pickle.loads(pickle.dumps(lists)).matching(read(Post(title="first, second")))) == 2


def test_entries_of_the_first_release_still_match(keeper):
    # As that release stored them, each with a text that it matched.
    stored = {
        ("domain", "pills.example"): "https://shop.pills.example",
        ("domain", "cafe.example"): "https://café.example",
        ("domain", "пример.рф"): "https://пример.рф",
        ("number", "3612345678"): "+33 6 12 34 56 78",
        ("number", "5550199"): "1-800-555-0199",
        ("phrase", "free trial"): "Free-trial",
        ("phrase", "毕 业 证"): "办理毕业证",
        ("phrase", "สล อต"): "สล็อต",
        ("phrase", "सट ट"): "सट्टा",
        ("author", "superuser.com/users/42"): "",
        ("author", "eve"): "",
    }
    keeper.sdml.remove_databases()
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(MIGRATIONS / "state"))
    engine = create_engine(f"sqlite:///{keeper.sdml.database}")
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        upgrade(config, "0002")
    engine.dispose()
    with closing(sqlite3.connect(keeper.sdml.database)) as connection, connection:
        connection.executemany("INSERT INTO rules VALUES (?, ?, 'block', 'ada', 1700000000)", stored)

    lists = keeper.model.lists.get()
    for key, text in stored.items():
        post = Post(site="superuser.com", author="Ève", author_id=42, body=f"<p>{text}</p>")
        assert key in {(entry.kind, entry.value) for entry in lists.matching(read(post))}
    listed = list(map(json.loads, keeper("lists", "--json").stdout.splitlines()))
    assert {(each["who"], each["at"]) for each in listed} == {("ada", "2023-11-14T22:13:20Z")}
    for key in stored:
        keeper("unlist", *key)
    assert not keeper("lists").stdout
