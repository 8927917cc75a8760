import re
import signal
import socket
import subprocess
import time
from datetime import UTC, datetime

import pytest
import requests
from selectolax.lexbor import LexborHTMLParser
from werkzeug import Client, Response

from sdml.demo.metasmoke import MetasmokeStandIn
from sdml.errors import SdmlError
from sdml.review.web.guard import guarded
from sdml.settings.review import WebSettings
from sdml.store.state.daemon import daemon_state
from sdml.store.state.posts import scanned

pytestmark = pytest.mark.usefixtures("pinned_scores")


def texts(url, selector, **query):
    reply = requests.get(url, params=query)
    assert reply.status_code == 200, reply.text
    return [" ".join(node.text().split()) for node in LexborHTMLParser(reply.text).css(selector)]


def judge(url, post, label, **options):
    body = {"action": post.key, "label": label, "posts": [[post.site, post.id, post.text_hash, None]]}
    return requests.post(f"{url}labels", json=body, **options)


def test_the_queue_is_rendered_on_the_server_with_flags_before_unsure_posts(office):
    flag = office.scan(1, reputation=11, at=time.time() - 7200)
    unsure = office.scan(2, "unsure", at=time.time() - 3600)
    office.scan(3, "ham")
    office.delete(unsure)
    url = office.serve()
    assert texts(url, ".row") == [
        f"98%spam {flag.title} superuser.com ↗ user1, rep 11 2 h ago still up",
        f"30%unsure {unsure.title} superuser.com ↗ user2, rep 1 1 h ago deleted",
    ]
    assert f'href="{flag.link}"' in requests.get(url).text
    assert texts(url, ".row .title", show="unsure") == [unsure.title]
    assert texts(url, ".row", site="askubuntu.com") == []


def test_evidence_is_highlighted_in_the_title_and_the_body(office):
    office.scan(1)
    url = office.serve()
    assert texts(url, "h1 mark.for")
    assert texts(url, ".body mark.for")


def test_search_filters_each_narrow_the_scanned_posts(office):
    may = datetime(2024, 5, 1, 23, tzinfo=UTC).timestamp()
    office.scan(1, title="one", body='<a href="https://www.pills.example/x">a b</a>', at=may)
    office.scan(2, "ham", title="two", body="<p>Good pills, example given</p>", site="askubuntu.com")
    office.scan(3, "ham", title="three", body="<p>办理毕业证 in C++</p>", withdrawn=True)
    judged = office.scan(4, "unsure", title="four", body="<p>old words</p>", author="王伟")
    url = office.serve()
    judge(url, judged, "ham")
    cases = [
        ({}, "four three two one"),
        ({"text": "PILLS"}, "two one"),
        ({"text": '"good pills"'}, "two"),
        ({"text": "pills", "verdict": "spam"}, "one"),
        ({"text": "毕业"}, "three"),
        ({"text": "user2"}, "two"),
        ({"text": "王伟"}, "four"),
        ({"text": 'c++ "'}, "three"),
        ({"text": "NOT ( * \0 %"}, ""),
        ({"domain": "https://Pills.example/"}, "one"),
        ({"site": "askubuntu.com"}, "two"),
        ({"verdict": "withdrawn"}, "three"),
        ({"label": "ham"}, "four"),
        ({"label": "none", "verdict": "ham"}, "three two"),
        ({"until": "2024-05-01"}, "one"),
        ({"since": "2024-05-02"}, "four three two"),
    ]
    for query, titles in cases:
        assert texts(f"{url}search", ".results .title", **query) == titles.split(), query


def test_search_follows_edits_and_expiry(office):
    office.scan(1, "ham", body="before")
    office.scan(1, "ham", body="after")
    url = f"{office.serve()}search"
    assert [len(texts(url, ".row", text=word)) for word in ("before", "after")] == [0, 1]
    with office.storage.state.write() as connection:
        scanned.expire(connection, before=time.time() + 1, limit=10)
        connection.exec_driver_sql("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")
    assert texts(url, ".row", text="after") == []


def test_search_pages_through_everything(office):
    for id in range(1, 61):
        office.scan(id, title=f"post {id}")
    url = f"{office.serve()}search"
    found = [title for page in (1, 2) for title in texts(url, ".results .title", text="post", page=page)]
    assert found == [f"post {id}" for id in range(60, 0, -1)]


def test_bad_requests_get_a_reason_and_change_nothing(office):
    post = office.scan(1)
    url = office.serve()
    assert "is no date" in requests.get(f"{url}search?since=yesterday").text
    assert requests.get(f"{url}search?verdict=x").status_code == 400
    assert requests.get(f"{url}posts/superuser.com/{10**30}").status_code == 404
    assert judge(url, post, "eggs").status_code == 400
    assert requests.post(f"{url}labels", data="label=spam").status_code == 415
    assert "is no domain" in requests.get(f"{url}search?domain=no+dots").text
    assert requests.post(f"{url}live", json={"keep": ["", "a/b", f"a/{10**30}"]}).status_code == 200
    assert requests.post(f"{url}check/label?text=unknown", data={"action": "a"}).status_code == 404
    assert office.log() == []


def test_an_alerts_link_opens_its_entry(office):
    older, _ = office.scan(1), office.scan(2)
    assert texts(office.serve(), ".open article h1", open=older.key) == [older.title]


def test_the_dashboard_counts_posts_flags_and_labels_net_of_undo(office):
    link = '<a href="https://pills.example">x</a> <a href="https://github.com">y</a>'
    flags = [office.scan(id, body=link * (id % 2)) for id in (1, 2, 3, 4)]
    office.scan(5, "ham")
    office.scan(6, at=time.time() - 3 * 86400, site="askubuntu.com")
    with office.storage.state.write() as connection:
        levels = {"queue": 0, "queue_delay": 0, "feed_age": 120, "quota_remaining": 4321}
        sample = daemon_state.Pulse(at=time.time(), events=1, checked=1, posts=1, flags=0, **levels)
        daemon_state.add_pulse(connection, sample, keep_from=0)
    url = office.serve()
    for post, label in zip(flags, ["spam", "ham", "spam", "ham"], strict=True):
        judge(url, post, label)
    requests.post(f"{url}undo", json={"action": flags[-1].key})
    assert texts(f"{url}dashboard", ".tiles b")[:4] == ["5", "4", "66.7%", "0.1 to 1 s"]
    assert texts(f"{url}dashboard", ".ranking a") == ["superuser.com", "pills.example"]
    assert {"4,321", "2 min"} <= {*texts(f"{url}dashboard", ".axis")}
    assert "askubuntu.com" in texts(f"{url}dashboard", ".ranking a", span="week")


def test_one_filter_gives_the_flags_still_up_that_smokedetector_missed(office, until):
    reported, missed, deleted = office.scan(1), office.scan(2, kind="answer"), office.scan(3)
    office.delete(deleted)
    with MetasmokeStandIn() as metasmoke:
        metasmoke.report(reported)
        office.sdml.configure(metasmoke={"url": metasmoke.url, "key": metasmoke.key})
        url = office.serve()
        until(lambda: "SmokeDetector reported it" in texts(url, ".row .badge"))
        assert texts(url, ".row .title", show="unreported") == [f"Answer to: {missed.title}"]
        assert [flag["id"] for flag in office.sdml.json("flags", "--unreported")] == [2]
        assert metasmoke.key not in requests.get(url).text


def test_foreign_hosts_and_cross_site_writes_are_refused(office):
    post = office.scan(1)
    url = office.serve()
    for host in ("evil.example", "127.0.0.1.evil.example:8790", "203.0.113.5"):
        assert requests.get(url, headers={"Host": host}).status_code == 403
    # waitress may refuse a malformed host itself, so the guard is also asked directly.
    assert requests.get(url, headers={"Host": "localhost@evil.example"}).status_code in (400, 403)
    guard = Client(guarded(Response("the page"), WebSettings(), office.storage.state))
    assert guard.get(headers={"Host": "localhost@evil.example"}).status_code == 403
    assert guard.get(headers={"Host": "localhost"}).text == "the page"
    for headers in ({"Origin": "https://evil.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert judge(url, post, "ham", headers=headers).status_code == 403
        assert requests.post(f"{url}check", headers=headers).status_code == 403
    assert office.log() == []
    assert judge(url, post, "ham", headers={"Origin": url.rstrip("/")}).status_code == 200
    policy = requests.get(url, headers={"Host": "localhost:1"}).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_a_password_guards_everything_but_the_health_check(office):
    def mounted(_environ, start_response):
        start_response("200 OK", [])
        return [b"fine"]

    office.sdml.configure(web={"password": "open sésame", "hosts": ["sdml.example"]})
    url = office.serve({"/healthz": mounted, "/metrics": mounted})
    assert requests.get(f"{url}healthz").text == "fine"
    for path in ("", "metrics", "static/base.css"):
        assert requests.get(url + path).status_code == 401
        assert requests.get(url + path, auth=("ada", "wrong")).status_code == 401
        right = {"auth": ("ada", "open sésame".encode()), "headers": {"Host": "sdml.example"}}
        assert requests.get(url + path, **right).status_code == 200


@pytest.mark.parametrize("web", [{"listen": "0.0.0.0:0"}, {"hosts": ["sdml.example"]}])
def test_any_other_address_needs_a_password(sdml, web):
    sdml.configure(web=web)
    assert "needs a password" in sdml("web", ok=False).stderr


@pytest.mark.parametrize("listen", ["8790", "localhost", ":8790", "localhost:99999", "http://localhost:1"])
def test_an_unusable_listen_address_is_explained(listen):
    with pytest.raises(ValueError, match="a host and a port"):
        WebSettings(listen=listen)


def test_a_port_in_use_is_explained(office):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        office.sdml.configure(web={"listen": f"127.0.0.1:{taken.getsockname()[1]}"})
        with pytest.raises(SdmlError, match="already in use"):
            office.serve()


def test_the_web_command_serves_until_it_is_stopped(office):
    with subprocess.Popen(office.sdml.command("web"), stderr=subprocess.PIPE, text=True) as web:
        try:
            url = re.search(r"http://\S+", web.stderr.readline())[0]
            assert "sdml demo" in requests.get(url).text
        finally:
            web.send_signal(signal.SIGTERM)
        assert (web.wait(), web.stderr.read()) == (0, "")
