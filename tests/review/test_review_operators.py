import logging
import re

import pytest
import requests
import structlog
from playwright.sync_api import expect
from review_helpers import press
from structlog.testing import capture_logs
from werkzeug import Response

from sdml.errors import SdmlError
from sdml.logs import configure_logs
from sdml.review.operators import accounts
from sdml.review.operators.guesses import FREE_GUESSES, SECONDS_PER_GUESS, Guesses
from sdml.review.operators.identity import Identity, local_account
from sdml.review.operators.terminal import at_terminal
from sdml.settings.load import load_settings
from sdml.store.credentials import Credentials, MetasmokeAccount
from sdml.store.state.review import labels

PASSWORD, SHARED = "correct hörse", "open sesame"
AS_BROWSER = {"Accept": "text/html"}


@pytest.fixture
def token(office):
    return accounts.add(office.storage.state, "Ada", PASSWORD)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def status(url, **options):
    return requests.get(f"{url}api/v1/flags", **options).status_code


def sign_in(url, name, password, next=""):
    browser = requests.Session()
    form = {"name": name, "password": password}
    return browser, browser.post(f"{url}sign-in", form, params={"next": next}, allow_redirects=False)


def labelled_by(office, url, post, session=requests, **options):
    session.post(
        f"{url}api/v1/labels", json={"link": post.link, "label": "spam"}, **options
    ).raise_for_status()
    with office.storage.state.read() as connection:
        stored = labels.latest(connection, post.key)
    return stored.who, stored.trusted


def test_the_commands_take_effect_on_a_running_page_and_store_no_secret(office):
    sdml, url = office.sdml, office.serve()
    assert status(url) == 200
    first = re.fullmatch(r"Token: (\S+)\n", sdml("operators", "add", "Ada", input=f"{PASSWORD}\r\n").stdout)[
        1
    ]
    added = sdml("operators", "add", "Grace Hopper", input="").stdout
    made_up, graces = re.fullmatch(r"Password: (\S+)\nToken: (\S+)\n", added).groups()
    assert [operator["name"] for operator in sdml.json("operators", "list")] == ["Ada", "Grace Hopper"]
    assert [status(url), status(url, headers=bearer(first))] == [401, 200]
    assert status(url, auth=("grace hopper", made_up)) == 200

    second = sdml("operators", "token", "ada").stdout.strip()
    assert [status(url, headers=bearer(each)) for each in (first, second)] == [401, 200]

    browser, _ = sign_in(url, "Ada", PASSWORD)
    assert status(url, cookies=browser.cookies) == status(url, auth=("Ada", PASSWORD.encode())) == 200
    sdml("operators", "password", "Ada", input="another one\n")
    assert status(url, cookies=browser.cookies) == status(url, auth=("Ada", PASSWORD.encode())) == 401

    browser, _ = sign_in(url, "Ada", "another one")
    Credentials(sdml.database).connect("Ada", MetasmokeAccount(token="t", user_id=1, username="ada"))
    sdml("operators", "remove", "ADA")
    assert status(url, cookies=browser.cookies) == status(url, headers=bearer(second)) == 401
    assert Credentials(sdml.database).accounts() == {}
    # Last, since closing a file drops this process's SQLite locks on it.
    stored = b"".join(file.read_bytes() for file in sdml.folder.glob("sdml.db*"))
    assert not any(secret.encode() in stored for secret in (PASSWORD, first, made_up, graces))


@pytest.mark.parametrize(
    ("name", "password", "reason"),
    [
        ("Grace", "a", "at least 8"),
        (" \u200b", PASSWORD, "Give your name"),
        ("ａＤａ", PASSWORD, "already an operator named Ada"),
        ("bob (shared password)", PASSWORD, "bracket"),
        ("x" * 61, PASSWORD, "at most 60"),
    ],
)
def test_a_weak_password_and_an_unusable_name_are_refused(office, token, name, password, reason):
    with pytest.raises(SdmlError, match=reason):
        accounts.add(office.storage.state, name, password)


def test_a_short_shared_password_is_refused(office):
    office.sdml.configure(web={"password": "a"})
    with pytest.raises(SdmlError, match="at least 8"):
        office.serve()


def test_the_shared_password_needs_a_name_and_cannot_pass_for_an_operator(office):
    office.sdml.configure(web={"password": SHARED})
    url = office.serve()
    assert [status(url, auth=(name, SHARED)) for name in ("", "  ", "Ada")] == [401, 401, 200]
    early, _ = sign_in(url, "Ada", SHARED)
    assert labelled_by(office, url, office.scan(1), early) == ("Ada", False)

    token = accounts.add(office.storage.state, "Ada", PASSWORD)
    assert status(url, cookies=early.cookies) == status(url, auth=("ada", SHARED)) == 401
    look_alike = "Аda".encode(), SHARED
    assert labelled_by(office, url, office.scan(2), auth=look_alike) == ("Аda (shared password)", False)
    assert labelled_by(office, url, office.scan(3), headers=bearer(token)) == ("Ada", True)


def test_a_new_shared_password_signs_out_those_who_used_the_old(office, token):
    office.sdml.configure(web={"password": SHARED})
    url = office.serve()
    cookies = [sign_in(url, *given)[0].cookies.values()[0] for given in (("bob", SHARED), ("Ada", PASSWORD))]
    office.sdml.configure(web={"password": "quite another"})
    url = office.serve()
    name = f"sdml-{url.rpartition(':')[2].strip('/')}"
    assert [status(url, cookies={name: cookie}) for cookie in cookies] == [401, 200]


def test_a_page_that_others_can_reach_stays_closed_when_its_last_operator_goes(office, token):
    office.sdml.configure(web={"hosts": ["sdml.example"]})
    url = office.serve()
    accounts.remove(office.storage.state, "Ada")
    assert status(url) == status(url, auth=("anyone", "")) == 401


def test_while_the_database_is_lost_metrics_stay_as_open_as_they_last_were(office):
    metrics = {"/metrics": Response("fine")}
    was_open = office.serve(metrics)
    accounts.add(office.storage.state, "Ada", PASSWORD)
    was_closed = office.serve(metrics)
    office.sdml.database.unlink()
    assert requests.get(f"{was_open}metrics").text == "fine"
    assert requests.get(f"{was_closed}metrics").status_code == 401
    assert status(was_closed, auth=("Ada", PASSWORD.encode())) == 503


def test_wrong_passwords_are_slowed_and_logged_and_lock_nobody_else_out(office, token, monkeypatch):
    monkeypatch.setattr("sdml.review.operators.guesses.SECONDS_PER_GUESS", 3600.0)
    office.sdml.configure(web={"password": SHARED})
    url = office.serve()
    signed_in, _ = sign_in(url, "bob", SHARED)
    with capture_logs() as logs:
        codes = [status(url, auth=(f"name{number}", f"guess{number}")) for number in range(30)]
    assert codes == [401] * FREE_GUESSES + [429] * (30 - FREE_GUESSES)
    assert [entry["address"] for entry in logs if entry["event"] == "wrong password"] == ["127.0.0.1"] * 10
    assert "guess" not in str(logs)
    _, refusal = sign_in(url, "bob", SHARED)
    assert refusal.status_code == 429 and int(refusal.headers["Retry-After"]) > 0
    others = {"cookies": signed_in.cookies}, {"headers": bearer(token)}, {"auth": ("Ada", PASSWORD.encode())}
    assert [status(url, **each) for each in others] == [200] * 3


def test_guesses_come_back_with_time_and_right_ones_cost_nothing():
    now = 0
    guesses = Guesses(lambda: now)
    allowed = 0
    for now in range(600):  # noqa: B007
        if not guesses.take("proxy"):
            guesses.give_back("proxy")
        allowed += not guesses.take("proxy")
    assert allowed == FREE_GUESSES + 599 // SECONDS_PER_GUESS


def test_signing_in_leads_only_to_this_site_and_signing_out_spends_the_cookie(office, token):
    url = office.serve()
    asked = requests.get(f"{url}search?text=a b", headers=AS_BROWSER)
    assert asked.url.startswith(f"{url}sign-in?next=")
    assert sign_in(url, "Ada", "wrong")[1].status_code == 403
    for elsewhere in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
        assert sign_in(url, "Ada", PASSWORD, elsewhere)[1].headers["Location"] == "/"
    browser, reply = sign_in(url, "Ada", PASSWORD, "/search?text=a")
    assert reply.headers["Location"] == "/search?text=a"
    assert {"HttpOnly", "SameSite=Lax"} <= {*reply.headers["Set-Cookie"].split("; ")}
    copy = browser.cookies.copy()
    assert browser.post(f"{url}sign-out", headers={"Origin": "https://evil.example"}).status_code == 403
    assert status(url, cookies=copy) == 200
    browser.post(f"{url}sign-out")
    assert status(url, cookies=copy) == 401
    assert not requests.get(f"{url}sign-in/../search").ok


def test_a_browser_signs_in_labels_in_its_own_name_and_signs_out(office, token, page, until, pinned_scores):
    post = office.scan(1)
    page.goto(office.serve())
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(".operator summary")).to_contain_text("Ada")
    page.wait_for_load_state()
    press(page, "s")
    until(office.labels)
    with office.storage.state.read() as connection:
        assert labels.latest(connection, post.key).who == "Ada"
    page.locator(".operator summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    assert page.goto(page.url.removesuffix("sign-in")).url.endswith("/sign-in?next=%2F")


def test_a_browser_that_gave_the_shared_password_can_sign_out_too(office, browser):
    office.sdml.configure(web={"password": SHARED})
    url = office.serve()
    with browser.new_context(http_credentials={"username": "bob", "password": SHARED}) as context:
        page = context.new_page()
        page.goto(url)
        page.locator(".operator summary").click()
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in")
        page.goto(url)
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_in_the_terminal_an_operators_name_takes_their_token(office, token, monkeypatch):
    state = office.storage.state
    assert at_terminal(state) == local_account()
    assert at_terminal(state, "bob") == Identity("bob", "claimed")
    for who, reason in ("ada", "SDML_TOKEN"), ("", "Give your name"):
        with pytest.raises(SdmlError, match=reason):
            at_terminal(state, who)
    monkeypatch.setenv("SDML_TOKEN", token)
    assert at_terminal(state) == at_terminal(state, "ada") == Identity("Ada", "operator")
    with pytest.raises(SdmlError, match="not of bob"):
        at_terminal(state, "bob")


def test_no_secret_reaches_the_log(office, token, capsys, monkeypatch):
    office.sdml.configure(web={"password": SHARED}, chat={"password": "open sesame too"})
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(load_settings(office.sdml.config))
    try:
        structlog.get_logger().warning("oops", error=f"{token} open+sesame open sesame too", more=[SHARED])
    finally:
        structlog.reset_defaults()
    logged = capsys.readouterr().err
    assert "*** *** ***'" in logged and "sesame" not in logged
