"""The API client, its limiter and the stand-in's own strictness."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests
from live_helpers import SITE, answer, ham

from sdml.errors import SdmlError
from sdml.quota import QuotaSpent
from sdml.settings.load import load_settings
from sdml.sources.stackexchange.api import ApiUnavailable, StackExchange
from sdml.sources.stackexchange.items import posts_of
from sdml.sources.stackexchange.links import parse_link
from sdml.store.database import Storage
from sdml.store.state.daemon.limiter import Limiter


@pytest.fixture
def client(sdml):
    with closing(Storage(sdml.database)) as storage:

        def client():
            settings = load_settings(sdml.config).stackexchange
            return StackExchange(settings, Limiter(storage.state, settings))

        yield client


@pytest.mark.parametrize(
    ("link", "id", "kind"),
    [
        ("https://superuser.com/questions/7/a-title?noredirect=1", 7, "question"),
        (" <HTTP://www.SuperUser.com/q/7/99> ", 7, "question"),
        ("superuser.com/questions/7/2024", 7, "question"),
        ("superuser.com/questions/7/a-title#comment55_7", 7, "question"),
        ("superuser.com/questions/7/a-title#comment55_12", 12, "answer"),
        ("superuser.com/questions/7/a-title/12?r=x", 12, "answer"),
        ("superuser.com/questions/7#answer-12", 12, "answer"),
        ("//superuser.com/a/12/99", 12, "answer"),
        ("https://superuser.com/posts/12/revisions", 12, None),
    ],
)
def test_every_usual_form_of_link_names_its_post(link, id, kind):
    assert parse_link(link) == (SITE, id, kind)


@pytest.mark.parametrize("text", ["", "12", "superuser.com/users/7", "superuser.com/questions/tagged/x"])
def test_anything_else_is_not_a_link(text):
    with pytest.raises(SdmlError, match="not a link to a post"):
        parse_link(text)


def test_one_post_is_fetched_by_its_link_with_entities_decoded(stand_in, client):
    stand_in.add(ham(7, title="Won't <b> work?", author="René & co"))
    stand_in.add(answer(12, 7))
    stand_in.faults.extend(["strip encoding"] * 2)
    question = client().post(parse_link(f"{SITE}/q/7"))
    assert (question.title, question.author, question.body) == ("Won't <b> work?", "René & co", ham(7).body)
    assert client().post(parse_link(f"{SITE}/posts/12")).kind == "answer"
    with pytest.raises(SdmlError, match="deleted"):
        client().post(parse_link(f"{SITE}/a/13"))
    assert sum("filters" in request.path for request in stand_in.api.requests) == 1


def test_callers_that_share_a_database_never_cross_a_backoff_or_the_rate_limit(stand_in, client, monkeypatch):
    stand_in.api.next_backoff = 1
    monkeypatch.setattr("sdml.quota.BACKOFF_MARGIN", 1.1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda id: client().threads(SITE, [id]), range(33)))
    assert not stand_in.api.violations


def test_another_process_waits_out_a_backoff(sdml, stand_in, client):
    stand_in.add(ham(7))
    client().threads(SITE, [1])
    stand_in.api.next_backoff = 1
    client().threads(SITE, [2])
    assert sdml.json("score", f"https://{SITE}/q/7")[0]["id"] == 7
    assert stand_in.api.requests[-1].at - stand_in.api.requests[-2].at >= 3


@pytest.mark.parametrize(
    ("used", "settings", "calls"),
    [(8995, {}, 5), (0, {"max_requests_per_day": 3}, 3), (9996, {"quota_reserve": 0}, 4)],
)
def test_calls_stop_at_the_reserve_or_the_cap(sdml, stand_in, client, used, settings, calls):
    sdml.configure(stackexchange=settings)
    stand_in.api.used = used
    with pytest.raises(QuotaSpent, match="next call is at"):
        for id in range(20):
            client().threads(SITE, [id])
    assert (len(stand_in.api.requests), stand_in.api.violations) == (calls, [])


def test_a_new_key_brings_a_new_quota(sdml, stand_in, client):
    key = sdml.sections["stackexchange"]["key"]
    sdml.configure(stackexchange={"key": ""})
    stand_in.api.used = 300
    with pytest.raises(QuotaSpent):
        client().sites()
    sdml.configure(stackexchange={"key": key})
    assert client().sites() == [SITE]


def test_an_unreachable_api_costs_no_quota_and_never_shows_the_key(sdml, client):
    sdml.configure(stackexchange={"key": "s3cret", "max_requests_per_day": 1})
    for _ in range(3):
        with pytest.raises(ApiUnavailable, match="cannot be reached") as raised:
            client().sites()
        assert "s3cret" not in str(raised.value)


def test_the_stand_in_is_as_strict_as_the_real_api(stand_in):
    for id in range(1, 41):
        stand_in.add(ham(id))
    stand_in.add(answer(41, 1))

    def get(path, **query):
        return requests.get(f"{stand_in.api_url}/{path}", params={"site": SITE} | query)

    page = get("questions")
    assert page.headers["Content-Encoding"] == "gzip"
    assert (len(page.json()["items"]), page.json()["has_more"], page.json()["quota_max"]) == (30, True, 300)
    assert "body" not in page.json()["items"][0]
    [item] = get("questions/1;99", filter="withbody").json()["items"]
    assert "body" in item and "answers" not in item
    stand_in.delete(ham(1))
    assert get("questions/99;1", filter="withbody").json()["items"] == [item], "replies are cached"
    for refused in (
        get("questions", pagesize=101),
        get("questions/1,2"),
        get("questions", filter="x"),
        get("questions", site="x"),
    ):
        assert (refused.status_code, refused.json()["error_name"]) == (400, "bad_parameter")


def test_the_client_reads_real_replies(real_data, stand_in, client):
    def replying(name):
        stand_in.faults.append(reply := json.loads((real_data / "samples/api" / name).read_text()))
        return reply

    client().threads(SITE, [1])
    for path in [*real_data.glob("samples/api/questions*"), *real_data.glob("samples/api/answers*")]:
        reply, page = replying(path.name), client().questions(SITE)
        assert (len(page.items), page.unreadable) == (len(reply["items"]), 0)
        posts = [post for item in page.items for post in posts_of(item, SITE)]
        assert len(posts) == sum(1 + len(item.get("answers", ())) for item in reply["items"])
        assert not any("&#39;" in (post.title or "") for post in posts)
    replying("sites.json")
    assert {"stackoverflow.com", "mathoverflow.net"} < set(client().sites())
    replying("error_throttle_violation.json")
    with pytest.raises(QuotaSpent, match="85909 seconds"):
        client().sites()
