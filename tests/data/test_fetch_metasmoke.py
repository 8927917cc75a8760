"""`sdml fetch metasmoke` against the stand-in. The posts are invented."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import msgspec
import pytest
import requests

from sdml.demo.loopback import Answer
from sdml.demo.metasmoke import timestamp
from sdml.demo.metasmoke_writes import Volunteer
from sdml.errors import SdmlError
from sdml.pipeline.fetching import metasmoke as fetching
from sdml.post import Post
from sdml.settings.data import MetasmokeSettings
from sdml.settings.load import load_settings
from sdml.sources.metasmoke.api import Metasmoke, MetasmokeUnavailable
from sdml.sources.metasmoke.rows import reports_on
from sdml.store import notes
from sdml.store.database import Storage


def post(number, label="spam", **fields):
    return Post(
        site="superuser.com", id=number, title=f"Post {number}", body="<p>a < b</p>", label=label, **fields
    )


def days_ago(days):
    return timestamp(datetime.now(UTC) - timedelta(days=days))


@pytest.fixture(autouse=True)
def rests(monkeypatch):
    """The pauses that a fetch in this process would have made."""
    monkeypatch.setattr(time, "sleep", (rests := []).append)
    return rests


def fetch(sdml, since=None):
    with closing(Storage(sdml.database)) as storage:
        return msgspec.to_builtins(fetching.fetch_metasmoke(load_settings(sdml.config), storage, since))


def pages(metasmoke):
    """The requests for pages of reports."""
    return [query for query in metasmoke.requests if "from" in query]


def windows(metasmoke):
    """How many days ago each request's window began and ended."""
    now = datetime.now(UTC)
    return [
        tuple(round((now - datetime.fromisoformat(query[end])) / timedelta(days=1)) for end in ("from", "to"))
        for query in pages(metasmoke)
    ]


def test_the_first_fetch_reads_the_newest_months_with_rests_and_leaves_the_rest_for_later(
    sdml, metasmoke, monkeypatch, rests
):
    monkeypatch.setattr(fetching, "REPORTS_A_FETCH", 200)
    for number in range(450):
        metasmoke.report(post(number + 1), created_at=days_ago(89.5 - number // 150 * 30))
    first = fetch(sdml)
    assert windows(metasmoke) == [(30, 0), (30, 0), (60, 30)]
    assert first["added"] == 250 and "Read back to" in first["notes"][0]
    assert max(rests) >= 1
    added = [fetch(sdml)["added"] for _ in range(3)]
    assert sum(added) == 200 and max(start - end for start, end in windows(metasmoke)) == 30
    metasmoke.requests.clear()
    assert fetch(sdml)["notes"] == [] and windows(metasmoke) == [(7, 0)]


@pytest.mark.parametrize(("step", "asked_again"), [(1, False), (10, True)], ids=["a dump", "a search result"])
def test_the_first_fetch_leaves_out_the_time_that_imported_reports_cover(sdml, metasmoke, step, asked_again):
    rows = [metasmoke.report(post(number), created_at=days_ago(400 - 5 * number)) for number in range(1, 79)]
    sdml("import", "-", input=json.dumps(rows[10:60:step]))
    assert fetch(sdml)["added"] == len(rows) - len(rows[10:60:step])
    assert any(start >= 200 >= end for start, end in windows(metasmoke)) == asked_again


def test_a_fetch_carries_on_from_where_the_last_release_had_come(sdml, metasmoke):
    with closing(Storage(sdml.database)) as storage, storage.corpus.write() as connection:
        notes.write(connection, "metasmoke", {"start": days_ago(5000), "end": days_ago(3), "finished": True})
    fetch(sdml)
    assert windows(metasmoke) == [(10, 0)]


def test_a_clock_that_was_ahead_leaves_no_gap(sdml, metasmoke, monkeypatch):
    monkeypatch.setattr(
        fetching, "time", SimpleNamespace(**vars(time) | {"time": lambda: time.time() + 40 * 86400})
    )
    fetch(sdml, since=datetime.now(UTC))
    metasmoke.report(post(1))
    assert fetch(sdml)["added"] == 1


def test_every_page_is_fetched_and_reports_on_one_link_collapse(sdml, metasmoke, exported):
    metasmoke.report(post(1, "spam"), created_at=days_ago(9))
    for number in range(2, 240):
        metasmoke.report(post(number))
    metasmoke.report(
        post(1, "ham", author="René", author_id=4, reputation=7), created_at=(when := days_ago(1))
    )
    metasmoke.report(post(1, None))
    metasmoke.report(post(500), is_fp=True)
    metasmoke.report(post(501), is_naa=True)
    metasmoke.report(post(502), title=None, body=None)
    tally = fetch(sdml)
    assert (
        tally["added"],
        tally["updated"],
        tally["duplicate"],
    ) == (239, 0, 1)
    reasons = {reason: skips["count"] for reason, skips in tally["reasons"].items()}
    assert reasons == {"conflicting feedback": 2, "unlabelled report": 1, "no title or body": 1}
    [first] = [each for each in exported() if each["id"] == 1]
    assert (first["label"], first["author"], first["author_id"], first["reputation"]) == ("ham", "René", 4, 7)
    assert first["created_at"] == when.replace(".000", "")


def test_a_later_fetch_reads_only_recent_days_and_follows_changed_feedback(sdml, metasmoke, exported):
    for number in range(10, 260):
        metasmoke.report(post(number), created_at=days_ago(30))
    late, reversed_, disputed = (
        metasmoke.report(each, created_at=days_ago(3)) for each in (post(1, None), post(2), post(3))
    )
    fetch(sdml)
    late["is_tp"] = True
    reversed_.update(is_tp=False, is_fp=True)
    disputed["is_fp"] = True
    metasmoke.requests.clear()
    tally = fetch(sdml)
    assert [tally[name] for name in ("added", "updated", "removed", "duplicate")] == [1, 1, 1, 0]
    assert len(pages(metasmoke)) == 1
    assert {each["id"]: each["label"] for each in exported() if each["id"] < 10} == {1: "spam", 2: "ham"}
    assert sdml.json("fetch", "metasmoke", "--since", days_ago(40)[:10])[0]["duplicate"] == 252


def test_vandalism_is_not_taken_as_spam(sdml, metasmoke, exported):
    def judged(number, *types, **columns):
        row = metasmoke.report(post(number, None, reputation=1), **columns)
        for volunteer, type in enumerate(types, start=1):
            metasmoke.give_feedback(row, type, Volunteer(volunteer, "invented"))
        return row

    judged(1, "tp-", created_at="2016-05-01T10:00:00.000Z")
    for number in range(10, 120):
        judged(number, "tp-", "tp", created_at=days_ago(40))
    judged(2, "tp-", "tpu-")
    judged(3, "tp")
    corrected = judged(4, "tpu-")
    assert fetch(sdml)["reasons"]["vandalism"]["count"] == 110
    assert {each["id"] for each in exported()} == {1, 2, 3, 4}
    metasmoke.give_feedback(corrected, "tp-")
    metasmoke.requests.clear()
    assert fetch(sdml)["removed"] == 1 and {each["id"] for each in exported()} == {1, 2, 3}
    assert len(metasmoke.requests) == 4, "one page of reports, one of 'tp-', and the two that have it"


def test_an_interrupted_fetch_resumes_though_reports_come_and_go(sdml, metasmoke, exported):
    for number in range(1, 451):
        metasmoke.report(post(number), created_at=days_ago(20))
    metasmoke.faults_at["/api/v2.0/posts/between"].extend([None, None, None, "html", "truncate", "html"])
    with pytest.raises(SdmlError, match="next fetch goes on"):
        fetch(sdml)
    assert len(exported()) == 300
    metasmoke.report(post(451))
    del metasmoke.rows[440], metasmoke.rows[441], metasmoke.rows[442]
    metasmoke.requests.clear()
    fetch(sdml)
    assert [query["page"] for query in pages(metasmoke)[:5]] == ["1", "3", "4", "5", "1"]
    assert sorted(each["id"] for each in exported()) == list(range(1, 452))


@pytest.mark.parametrize(
    ("faults", "cause"), [(["html"] * 3, "HTTP 500"), (["default columns"], "without body, is_fp, is_tp")]
)
def test_a_stale_filter_gives_a_short_error_and_leaves_the_corpus_alone(
    sdml, metasmoke, exported, faults, cause
):
    metasmoke.report(post(1))
    fetch(sdml)
    before = exported()
    metasmoke.faults.extend(faults)
    with pytest.raises(SdmlError) as raised:
        fetch(sdml)
    [error] = str(raised.value).splitlines()
    assert cause in error and "<" not in error and metasmoke.key not in error
    assert exported() == before


def test_the_api_json_and_the_dump_give_the_same_corpus(sdml, metasmoke):
    written = datetime(2020, 1, 2, tzinfo=UTC)
    for each in (
        post(1),
        post(1, "ham", reputation=9),
        post(2, None),
        post(3, kind="answer", created_at=written),
    ):
        metasmoke.report(each)
    rows = list(metasmoke.rows.values())
    fetch(sdml)

    def sql(value):
        if isinstance(value, str):
            return repr(value[:19].replace("T", " ") if value.endswith(".000Z") else value)
        return "NULL" if value is None else str(int(value))

    values = ",".join(f"({','.join(map(sql, row.values()))})" for row in rows)
    files = {"json": json.dumps(rows), "sql": f"INSERT INTO `posts` ({','.join(rows[0])}) VALUES {values};\n"}
    fetched = sorted(sdml("export").stdout.splitlines())
    assert len(fetched) == 2 and "2020-01-02" in fetched[1]
    for name, text in files.items():
        other = type(sdml)(sdml.folder / name)
        other("import", "-", input=text)
        assert sorted(other("export").stdout.splitlines()) == fetched


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"key": ""}, "Ask a Charcoal admin"),
        ({"key": "wrong-secret"}, "refused the key"),
        ({"url": "http://127.0.0.1:9"}, "cannot be reached"),
    ],
)
def test_a_failure_says_what_to_do_and_never_shows_the_key(sdml, metasmoke, settings, cause):
    sdml.configure(metasmoke=settings)
    with pytest.raises(SdmlError, match=cause) as raised:
        fetch(sdml)
    assert "secret" not in str(raised.value)


def test_a_lookup_finds_every_reported_post_and_no_other(metasmoke):
    posts = [post(number, kind="answer" if number % 3 else "question") for number in range(1, 121)]
    for each in posts[:80] * 3:
        metasmoke.report(each)
    client = Metasmoke(MetasmokeSettings(url=metasmoke.url, key=metasmoke.key))
    assert {report.post.link for report in reports_on(client, [each.link for each in posts])} == {
        each.link for each in posts[:80]
    }


def test_a_429_is_waited_out(metasmoke, rests):
    client = Metasmoke(MetasmokeSettings(url=metasmoke.url, key=metasmoke.key))
    with (
        patch.object(metasmoke, "answer", lambda _: Answer(429, "<html>")),
        pytest.raises(MetasmokeUnavailable),
    ):
        client.get("posts", {})
    assert client.get("posts", {}).items == [] and max(rests) > 30


def test_a_silent_server_is_given_up_on(metasmoke):
    metasmoke.faults.append("hang")
    with pytest.raises(MetasmokeUnavailable):
        Metasmoke(MetasmokeSettings(url=metasmoke.url, key=metasmoke.key), timeout=0.1).get("posts", {})


def test_the_stand_in_is_as_strict_as_metasmoke(metasmoke):
    for number in range(1, 120):
        metasmoke.report(post(number))

    def get(**query):
        return requests.get(f"{metasmoke.url}/api/v2.0/posts", {"key": metasmoke.key, **query}, timeout=60)

    default = get().json()["items"]
    assert (len(default), default[0]["id"], "body" in default[0]) == (10, 119, False)
    assert len(get(per_page=500).json()["items"]) == 100
    assert (get(key=None).json()["name"], get(filter="GHJ").status_code) == ("missing_key", 500)
