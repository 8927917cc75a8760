import json
import socket
from urllib.parse import urlsplit

import pytest
import requests
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from sdml import Detector
from sdml.cli import cli
from sdml.post import Post
from sdml.review.operators import accounts
from sdml.review.web.api.shapes import MOST_BYTES, MOST_POSTS
from sdml.review.web.app import create_app

POSTS = [
    {"title": "Best weight loss pills, free trial", "kind": None, "tags": ["diet"]},
    {"site": "superuser.com", "id": 7, "title": "Why is my disk slow?", "body": "<p>It clicks. \ud83d</p>"},
    {"site": "superuser.com", "id": 8, "kind": "answer", "question_id": 7, "body": "Call 1-800-555-0199"},
]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from([*Post.__struct_fields__, "link", "is_tp", "items"]), inner, max_size=4
        )
    ),
    max_leaves=6,
)


class Client:
    """Holds every reply, and every request that succeeds, to the description that the server gives."""

    def __init__(self, url):
        self.url = f"{url}api/v1/"
        self.description = requests.get(f"{self.url}openapi.json").json()

    def __call__(self, route, body=None, status=200, **options):
        [(method, operation)] = self.description["paths"][f"/api/v1/{route}"].items()
        reply = requests.request(method, self.url + route, json=body, **options)
        assert reply.status_code == status, reply.text
        assert reply.headers["Content-Type"] == "application/json"
        self._check(reply.json(), operation["responses"][str(status)])
        if status == 200 and body is not None:
            self._check(body, operation["requestBody"])
        return reply.json()

    def _check(self, value, part):
        schema = part["content"]["application/json"]["schema"] | {
            "components": self.description["components"]
        }
        Draft202012Validator(schema).validate(value)


@pytest.fixture
def api(office):
    return Client(office.serve())


def test_the_description_is_valid_and_has_every_route_and_every_filter(office, api):
    validate(api("openapi.json"))
    routes = {
        (rule.rule, method.lower())
        for rule in create_app(office.desk()).url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    paths = api.description["paths"]
    assert routes == {(path, method) for path in paths for method in paths[path]}
    options = {option.name for option in cli.commands["flags"].params} - {"style", "follow"}
    assert {each["name"] for each in paths["/api/v1/flags"]["get"]["parameters"]} == options | {"cursor"}


def test_the_route_the_command_and_the_detector_agree(office, api):
    file = office.sdml.write("posts.jsonl", POSTS)
    printed = office.sdml.json("score", file, "--explain")
    assert api("score", POSTS) == printed
    assert api("score", POSTS[0])["verdict"] == "spam"
    assert api("score", []) == []
    brief = api("score", POSTS, params={"explain": "false"})
    assert [each.keys() for each in brief] == [printed[0].keys() - {"clues"}] * 3
    with Detector(office.sdml.config) as detector:
        scores = detector.score(POSTS)
    assert [(score.p_spam, score.verdict, [clue.text for clue in score.clues]) for score in scores] == [
        (each["p_spam"], each["verdict"], [clue["text"] for clue in each["clues"]]) for each in printed
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "not valid JSON"),
        (b'{"title": "cut off', "not valid JSON"),
        (b'{"title": "\xff"}', "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b'"only text"', "post 1"),
        (b'[{"title": "a"}, {"id": 3}]', "post 2: no title or body"),
        (b'{"title": "a", "id": "seven"}', "id"),
    ],
    ids=range(7),
)
def test_a_bad_body_gets_its_reason(api, body, reason):
    assert reason in api("score", data=body, status=400)["error"]


def test_no_json_makes_the_routes_fail(api):
    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(JSON_VALUES, st.sampled_from(["score", "labels"]))
    def check(value, route):
        for body in value, {"title": "a"} | (value if isinstance(value, dict) else {"body": value}):
            headers = {"Content-Type": "application/json"}
            reply = requests.post(api.url + route, json.dumps(body), headers=headers)
            assert reply.status_code in (200, 400), reply.text

    check()


def test_requests_past_the_limits_are_refused_as_json(api):
    assert "5,000 posts" in api("score", [{"title": "a"}] * (MOST_POSTS + 1), status=413)["error"]
    assert f"{MOST_BYTES:,}" in api("score", data=b" " * (MOST_BYTES + 1), status=413)["error"]
    api("labels", {"link": "x" * 1_000_000}, status=413)
    assert len(api("score", data=b'[{"title": "a"}]'.ljust(2_000_000))) == 1
    address = urlsplit(api.url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            b"POST /api/v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
        )
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert b" 413 " in head and json.loads(body)["error"]


def test_every_other_refusal_is_json_too(office, api):
    wrong_method = requests.get(f"{api.url}score")
    assert wrong_method.status_code == 405 and wrong_method.json()["error"]
    assert "POST" in wrong_method.headers["Allow"]
    assert requests.get(f"{api.url}nothing").json()["error"]
    api("score", POSTS, status=403, headers={"Origin": "https://evil.example"})
    api("flags", status=403, headers={"Host": "evil.example"})
    api("labels", data={"link": "superuser.com/q/1", "label": "spam"}, status=415)
    token = accounts.add(office.storage.state, "ada", "a long password")
    api("score", POSTS, status=401)
    api("flags", status=401, headers={"Authorization": f"Bearer {token}x", "Accept": "text/html"})
    api("score", POSTS, headers={"Authorization": f"Bearer {token}"})


def test_flags_come_in_pages_that_new_flags_do_not_shift(office, api):
    for id in range(1, 8):
        office.scan(id, at=1_700_000_000.1 + id // 3)
    printed = office.sdml.json("flags")
    pages = [api("flags", params={"limit": 3})]
    office.scan(8)
    while pages[-1]["next"]:
        pages.append(api("flags", params={"limit": 3, "cursor": pages[-1]["next"]}))
    assert [len(page["items"]) for page in pages] == [3, 3, 1]
    assert [item for page in pages for item in page["items"]] == printed


def test_flags_take_the_commands_filters_and_refuse_others(office, api):
    office.scan(1, body='<a href="https://pills.example">x</a>', at=1_700_000_000)
    office.scan(2, site="askubuntu.com")
    office.scan(3, "unsure")
    cases = [
        ("", [2, 1]),
        ("unsure=true", [3, 2, 1]),
        ("site=askubuntu.com", [2]),
        ("since=1h&unsure=1", [3, 2]),
        ("domain=pills.example", [1]),
        ("text=helpline&label=none", [2]),
    ]
    for query, ids in cases:
        assert [item["id"] for item in api("flags", params=query)["items"]] == ids, query
    for query in [
        "sight=x",
        "limit=0",
        "since=soon",
        "cursor=%C3%A9",
        "cursor=W10",
        "unreported=1",
        "site=a&site=b",
        "unsure",
    ]:
        api("flags", params=query, status=400)


def test_a_label_is_stored_in_the_callers_name_and_teaches_at_once(office, network):
    post = Post(site="superuser.com", id=7, title="Why is my disk slow?", body="<p>See quiet-offer.com</p>")
    network.add(post)
    api, repeat = Client(office.serve()), {"body": "Try https://quiet-offer.com", "reputation": 1}
    before = api("score", repeat)["log_odds"]
    ada, bob = (
        {"Authorization": f"Bearer {accounts.add(office.storage.state, name, 'a long password')}"}
        for name in ("ada", "bob")
    )
    spam, ham = ({"link": "superuser.com/q/7", "label": label} for label in ("spam", "ham"))
    stored = api("labels", spam, headers=ada)
    assert (stored["link"], stored["label"], stored["who"]) == (post.link, "spam", "ada")
    assert api("score", repeat, headers=ada)["log_odds"] > before + 1
    assert api("labels", spam, headers=bob) == stored
    assert "ada marked" in api("labels", ham, status=409, headers=bob)["error"]
    assert api("labels", ham | {"override": True}, headers=bob)["who"] == "bob"
    assert api("labels", ham | {"label": "none"}, headers=bob)["label"] is None
    for bad in {"label": "eggs"}, {"link": "https://example.org/"}, {"who": "x"}:
        api("labels", spam | bad, status=400, headers=ada)
    api("labels", spam | {"link": "superuser.com/q/8"}, status=404, headers=ada)
    network.faults.extend(["html"] * 5)
    api("labels", spam | {"refetch": True}, status=502, headers=ada)
    assert office.log() == [(7, "spam"), (7, "ham"), (7, None)]
