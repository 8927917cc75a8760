"""SmokeDetector's lists: import, sync and what their hits count for. The entries and posts are invented."""

import gzip
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
from plain_lists import RULES, PlainLists

from sdml.clock import DAY
from sdml.lists.matching.matcher import Lists
from sdml.lists.parsing import make_entry
from sdml.lists.smokedetector import read_list
from sdml.post import Post
from sdml.review.lists.updates import nightly_sync
from sdml.settings.load import load_settings
from sdml.store.state.lists import list_entries, listings
from sdml.text.reading import read

FILES = {
    "bad_keywords": "zorbl[ae]x\n^Mr Pills$\n",
    "watched_keywords": "1500000000\tAda L\tquux(?!\\.example)\n1500000001\tBob\t\\L<city>\\Wescorts?\n",
    "blacklisted_websites": "".join(f"pills{number}\\.example\n" for number in range(30)),
    "blacklisted_usernames": "(?-i:^Eve X$)\n",
    "blacklisted_numbers": "1-800-555-0199\n888-555-0100(?#no NorAm)\n",
    "watched_numbers": "1500000000\tAda L\t+65 6123 4567\n",
}


def test_an_import_accounts_for_every_line(keeper):
    lines = [
        "\ufeff1\tAda\tfine  ",
        "",
        "# note",
        "no tabs",
        "2\tAda\t(broken",
        "3\tBob\tfine",
        "4\tAda\t#off",
        "5\tA\tx*",
    ]
    (keeper.sdml.folder / "watched_keywords.txt").write_bytes(
        "\r\n".join(lines).encode() + b"\n6\tA\tcaf\xe9"
    )
    (keeper.sdml.folder / "watched_asns.yml").write_text("items: []")
    report = keeper("lists", "import", keeper.sdml.folder).stdout
    assert "9 lines: 1 loaded, 6 skipped, 2 blank or comments" in report
    reasons = [
        "not a time",
        "not a valid regex",
        "repeats line 1",
        "commented out",
        "empty text",
        "not UTF-8",
    ]
    for number, reason in enumerate(reasons, start=4):
        assert any(f"line {number} skipped" in line and reason in line for line in report.splitlines())
    assert "watched_asns.yml: not loaded" in report
    assert "out of scope" in report
    [entry] = map(json.loads, keeper("lists", "--all", "--json").stdout.splitlines())
    assert (entry["value"], entry["who"], entry["at"]) == ("fine", "Ada", "1970-01-01T00:00:01Z")
    assert "not named as" in keeper("lists", "import", keeper.sdml.config, ok=False).output


def test_each_list_is_matched_by_its_own_rules(keeper):
    keeper.load(**FILES)
    for words, fields, kinds in [
        ("Zorblax", {}, {"listed keyword"}),
        ("zorblaxes", {}, set()),
        ("zorblax", {"reputation": 33}, set()),
        ("it", {"title": "zorblax"}, set()),
        ("it", {"author": "mr pills"}, {"listed keyword"}),
        ("<code>quux</code>", {}, {"listed watch"}),
        ("Delhi escort", {}, {"listed watch"}),
        ("quux.example", {}, set()),
        ('<a href="https://mypills3.example">it</a>', {"reputation": 52}, {"listed website"}),
        ("it", {"author": "Eve X"}, {"listed author"}),
        ("Eve X", {"author": "eve x"}, set()),
        ("800x555 - 0199 or 656 123 4567", {}, {"listed number", "listed watched number"}),
        ("<code>800-555-0199</code> or 800-555-01991 or 18885550100", {}, set()),
        ("zоrblаx", {}, {"listed keyword"}),
        ("zor<b>bl</b>ax at pills3 dot example", {}, {"listed keyword", "listed website"}),
        ("calling 1-8OO-555-Ol99", {}, {"listed number"}),
    ]:
        assert set(keeper.clues(words, **fields)) == kinds, words
    assert keeper.clues("zorblax")["listed keyword"].text == "zorbl[ae]x"


def test_a_noisy_entry_fades_and_a_good_one_grows(keeper):
    keeper.load(bad_keywords="zorblax\nquux\n")
    start = keeper.clues("zorblax")["listed keyword"].weight
    for id in range(4):
        keeper.label(f"zorblax {id}", "ham", id=10 + id)
        keeper.label(f"quux {id}", "spam", id=20 + id)
    assert keeper.clues("zorblax")["listed keyword"].weight < start / 5
    assert keeper.clues("quux")["listed keyword"].weight > start
    assert keeper.clues("zorblax quux")["listed keyword"].text == "quux"


def test_a_regex_that_never_ends_is_cut_off_named_and_rested(keeper, caplog):
    keeper.load(bad_keywords="(?:a|aa)+$\nzorblax\n")
    for _ in range(5):
        assert keeper.clues("a" * 30_000 + "! zorblax")["listed keyword"].text == "zorblax"
    assert caplog.text.count("'(?:a|aa)+$' of bad_keywords took too long") == 3
    assert "cut off" in keeper("lists", "--all").stdout


def test_a_new_entry_applies_at_once_on_every_thread(keeper):
    lists = keeper.model.lists
    lists.get()
    with ThreadPoolExecutor(4) as pool:
        for number in range(10):
            with keeper.storage.state.write() as connection:
                list_entries.add(connection, make_entry("domain", f"pills{number}.example", "block"), "ada")
            reading = read(keeper.post(f"pills{number}.example"))
            for seen in [pool.submit(lists.get) for _ in range(4)]:
                assert list(seen.result().matching(reading))


def test_a_large_change_is_compiled_while_scoring_goes_on(keeper):
    keeper("block", "phrase", "zorblax")
    assert keeper.clues("zorblax")
    text = "".join(f"pills{number}\\.example\n" for number in range(9000))
    with keeper.storage.state.write() as connection:
        list_entries.add_new(connection, read_list("blacklisted_websites", text, now=0).new)
    deadline = time.monotonic() + 30
    while "listed website" not in (clues := keeper.clues("zorblax pills8999.example")):
        assert "blocked phrase" in clues
        assert time.monotonic() < deadline
        time.sleep(0.02)
    keeper.model.lists.settled()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        name = self.path.removeprefix("/lists/").removesuffix(".txt")
        text = self.server.files[name]
        status, length, text = self.server.faults.get(name, (200, len(text), text))
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(sdml):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.faults, server.asked = dict(FILES), {}, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        sdml.configure(smokedetector={"lists_url": f"http://127.0.0.1:{server.server_port}/lists/"})
        yield server
        server.shutdown()


def test_a_sync_follows_the_files_and_leaves_the_operators_choices(keeper, mirror):
    keeper("block", "regex", "zorbl[ae]x")
    keeper("lists", "sync")
    assert "Switched off" in keeper("unlist", "regex", r"pills1\.example").stdout
    mirror.files["bad_keywords"] = "frobnix\n"
    assert "Entries: 1 new, 2 gone" in keeper("lists", "sync").stdout
    assert set(keeper.clues("zorblax and pills1.example")) == {"blocked regex"}
    assert set(keeper.clues("frobnix")) == {"listed keyword"}
    keeper("lists", "sync", "--off")
    assert set(keeper.clues("zorblax frobnix")) == {"blocked regex"}


def test_a_failed_empty_or_cut_download_changes_nothing(keeper, mirror):
    keeper("lists", "sync")
    before, whole = keeper("lists", "--all").stdout, FILES["blacklisted_websites"]
    mirror.files["bad_keywords"] = "frobnix\n"
    for fault, cause in [
        ((503, 4, "busy"), "HTTP 503"),
        ((200, 0, ""), "no usable entry"),
        ((200, len(whole), whole[:-16]), "broke off"),
        ((200, None, whole[:-5]), "middle of a line"),
        ((200, len(whole) - 20, whole[:-20]), "middle of a line"),
        ((200, 160, whole[:160]), "may have been cut"),
        ((200, None, "<!DOCTYPE html>\n<p>Sign in</p>\n"), "web page"),
    ]:
        mirror.faults["blacklisted_websites"] = fault
        message = keeper("lists", "sync", ok=False).output
        assert cause in message
        assert "left as they were" in message
        assert keeper("lists", "--all").stdout == before


def test_the_daemon_syncs_daily_only_after_a_first_sync(keeper, mirror, monkeypatch):
    worker = nightly_sync(keeper.storage.state, load_settings(keeper.sdml.config).smokedetector)
    worker.step()
    assert not mirror.asked
    keeper("lists", "sync")
    mirror.files["bad_keywords"] = "frobnix\n"
    worker.step()
    assert mirror.asked == 6
    tomorrow = time.time() + DAY
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    worker.step()
    with keeper.storage.state.read() as connection:
        assert listings.search(connection, "frobnix")


def test_real_lists_hit_real_posts_as_a_plain_reading_of_the_rules_does(real_data):
    # Every tenth line keeps this quick; scripts/bench_lists.py compares the whole lists.
    folder = real_data / "samples" / "smokedetector"
    texts = {name: "\n".join((folder / f"{name}.txt").read_text("utf-8").split("\n")[::10]) for name in RULES}
    lists = Lists.of(each.entry for name, text in texts.items() for each in read_list(name, text, now=0).new)
    plain, total = PlainLists(texts), 0
    for name, step in (("titles/train", 100), ("web-spam", 15)):
        with gzip.open(real_data / "corpus" / f"{name}.jsonl.gz") as file:
            for line in file.readlines()[::step]:
                post = msgspec.json.decode(line, type=Post)
                expected, reading = plain.hits(post), read(post)
                found = {(entry.source, entry.value) for entry in lists.matching(reading)}
                assert found == expected or (
                    found > expected and reading.title.disguises + reading.body.disguises
                )
                total += len(expected)
    assert total >= 5
