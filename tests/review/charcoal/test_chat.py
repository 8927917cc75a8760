"""The chat bot, against the stand-in room."""

import re
import time
from contextlib import ExitStack

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from sdml.demo.chat import ChatUser
from sdml.errors import SdmlError
from sdml.live.monitor.charcoal_checks import charcoal_checks
from sdml.model.score import Clue
from sdml.post import Post
from sdml.review.chat import lines
from sdml.review.chat.bot import chat_workers
from sdml.review.desk import Wave
from sdml.settings.chat import ChatSettings
from sdml.sources.chat.account import ChatAccount
from sdml.sources.chat.room import Room
from sdml.store.credentials import Credentials
from sdml.store.state.charcoal import transcript
from sdml.store.state.posts.search import ScannedPost

ADA, STRANGER, MODERATOR = ChatUser(42, "ada"), ChatUser(43, "stranger"), ChatUser(44, "mod", True)
HOSTILE = "@all [click](//evil.example) https://evil.example `x` *y*\n:1 !!/report &#64;mod " * 3


class Bot:
    """The bot's two workers, a step at a time."""

    def __init__(self, office, chat, until, closing):
        self.office, self.chat, self.until = office, chat, until
        self.listening, self.speaking = closing.enter_context(chat_workers(office.desk()))
        self.listening.take_step()

    def line(self, part):
        def found():
            self.listening.take_step()
            self.speaking.take_step()
            return next((said for said in self.chat.bot_lines if part in said.text), None)

        return self.until(found)

    def answer(self, user, text):
        return self.line(f":{self.chat.say(user, text)} ").text.partition(" ")[2]

    def flag(self, id, **fields):
        """A flag and its line."""
        post = self.office.scan(id, **fields)
        return post, self.line(f"({post.link})")


@pytest.fixture
def start(office, chat, until, monkeypatch):
    monkeypatch.setattr("sdml.review.alerts.herald.GATHER_SECONDS", 0)
    with ExitStack() as closing:
        yield lambda: Bot(office, chat, until, closing)


def chat_log(office):
    with office.storage.state.read() as connection:
        return [line.text for line in transcript.newest(connection, 100)]


def chat_check(office):
    return charcoal_checks(office.desk().settings, office.storage.state)["chat"]()


def test_privileged_replies_label_and_others_only_ask_why(office, chat, start):
    bot = start()
    _, line = bot.flag(1)
    assert re.match(r"\[ sdml \] 98% spam on \[superuser\]\(\S+\): “Buy cheap.*” by user1\.", line.text)
    assert "your id, 43" in bot.answer(STRANGER, f":{line.id} tp") and not office.labels()
    assert re.search(r"In log odds: [+-]\d", bot.answer(STRANGER, f":{line.id} why?"))
    assert "question cannot" in bot.answer(ADA, f":{line.id} naa")
    assert bot.answer(ADA, f":{line.id} TPU") == "1 post marked spam." and office.labels() == {1: "spam"}
    assert "ada (chat 42) has marked" in bot.answer(MODERATOR, f":{line.id} f")
    assert bot.answer(MODERATOR, f":{line.id} fp-force") == "1 post marked not spam."
    assert bot.answer(MODERATOR, f":{line.id} undo") and not office.labels()
    said = len(chat.bot_lines)
    silent = chat.say(ADA, f":{line.id} k")
    chat.say(ADA, f":{line.id} v", editing=silent)
    for talk in (f":{line.id} looks odd to me", "!!/scan x", "sd k", "sdml is quick", f":{silent} tp"):
        chat.say(ADA, talk)
    bot.answer(STRANGER, "sdml alive")
    assert len(chat.bot_lines) == said + 1 and office.labels() == {1: "other"}


def test_a_wave_is_one_line_and_a_reply_spares_established_authors_and_edited_posts(office, start):
    bot = start()
    posts = [office.scan(id, reputation=900 if id == 16 else 1) for id in (1, 6, 11, 16)]
    line = bot.line("Wave of 4 posts")
    assert [f"({post.link})" in line.text for post in posts] == [True, True, True, False]
    office.scan(11, "ham", title="Mended", body="<p>Now an honest question.</p>")
    assert re.match("2 posts marked spam.* has changed since", bot.answer(ADA, f":{line.id} k"))
    assert office.labels() == {1: "spam", 6: "spam"}


def test_commands_scan_test_and_change_the_lists(office, network, start):
    bot = start()
    post = Post(site="superuser.com", id=5, title="Laptop wakes at night", body="<p>See socks.example</p>")
    network.add(post)
    assert "privileged" in bot.answer(STRANGER, "sdml block domain socks.example")
    assert re.search(r"“Laptop wakes at night”\. \S+% spam", bot.answer(ADA, f"sdml scan {post.link}"))
    assert "not a link" in bot.answer(ADA, "sdml scan @everyone") and "@" not in bot.chat.bot_lines[-1].text
    bot.answer(ADA, f":{bot.line('Laptop').id} fp")
    assert office.labels() == {5: "ham"}
    assert "KIND is one of" in bot.answer(ADA, "sdml watch socks")
    assert "on the watch list" in bot.answer(ADA, r"sdml watch regex wool\W*knit\W*wear")
    assert "block-force" in bot.answer(MODERATOR, r"sdml block regex wool\W*knit\W*wear")
    assert "on the block list" in bot.answer(MODERATOR, r"sdml block-force regex wool\W*knit\W*wear")
    assert "say unblock" in bot.answer(ADA, r"sdml unwatch regex wool\W*knit\W*wear")
    bot.until(lambda: "flagged" in bot.answer(ADA, "sdml test I like wool -- knitwear"))
    assert "off the block list" in bot.answer(ADA, r"sdml unblock regex wool\W*knit\W*wear")


@settings(max_examples=30)
@given(
    st.lists(
        st.text(max_size=300) | st.sampled_from([HOSTILE, "😀" * 300, "a.b" * 99]), min_size=4, max_size=4
    ),
    st.integers(1, 30),
    st.sampled_from(["question", "answer"]),
)
def test_no_text_of_a_post_pings_links_or_breaks_the_line(texts, size, kind):
    title, body, author, clue = texts
    known = dict.fromkeys(ScannedPost.__dataclass_fields__) | {
        "p_spam": 0.9,
        "clues": [Clue("word", clue, 1)],
    }
    posts = [
        Post(site="superuser.com", id=id, kind=kind, title=title, body=body, author=author)
        for id in range(size)
    ]
    line, linked = lines.flag_line(
        Wave([ScannedPost(**known | {"post": post}) for post in posts], [f"domain:{clue}"])
    )
    assert len(line.encode("utf-16-le")) <= 1000 and line.isprintable()
    for own in (lines.SIGNATURE, *map(lines.link, linked)):
        assert own in line
        line = line.replace(own, "", 1)
    assert not re.search(r"[@\[\]`*_<>]|://|[a-z]\.[a-z]|&#?\w+;", line)


def test_the_throttle_is_waited_out_and_a_lost_reply_posts_no_line_twice(office, chat, start):
    bot = start()
    chat.faults_at["/chats/1/messages/new"].extend(["html", "truncate"])
    _, line = bot.flag(1)
    chat.throttle_seconds = 400
    reply = chat.say(ADA, f":{line.id} tp")
    bot.until(lambda: bot.listening.take_step() or office.labels())
    assert bot.speaking.take_step() > 300 and office.labels() == {1: "spam"}
    chat.throttle_seconds = 0
    bot.line(f":{reply} ")
    assert len(chat.bot_lines) == 2


def test_a_reply_during_a_dropped_connection_counts_once_and_an_expired_session_is_renewed(
    office, chat, start
):
    bot = start()
    _, line = bot.flag(1)
    chat.silent = True
    missed = chat.say(ADA, f":{line.id} tp")
    chat.silent, chat.account_cookie = False, "renewed"
    chat.drop_sockets()
    bot.line(f":{missed} ")
    chat.drop_sockets()
    for frame in ("", "[]", {"r1": 5}, {"r1": {"e": [None, {"event_type": 1}, {"event_type": 99}]}}):
        chat.broadcast(frame)
    bot.answer(ADA, "sdml alive")
    assert len(chat.bot_lines) == 3 and chat.logins == 2


def test_a_restart_reuses_private_cookies_repeats_no_flag_and_knows_its_old_lines(office, chat, start):
    _, line = start().flag(1)
    assert start().answer(ADA, f":{line.id} fp") == "1 post marked not spam."
    assert "is signed in" in chat_check(office)
    assert chat.logins == 1 and len(chat.bot_lines) == 2
    assert Credentials(office.sdml.database).path.stat().st_mode & 0o777 == 0o600
    stored = b"".join(path.read_bytes() for path in office.sdml.folder.glob("sdml.db*"))
    assert chat.account_cookie.encode() not in stored


@pytest.mark.parametrize("clean_stop", [True, False], ids=["a stop", "a crash"])
def test_what_the_throttle_held_back_is_said_once_after_a_restart(office, chat, start, until, clean_stop):
    with ExitStack() as running:
        bot = Bot(office, chat, until, running)
        bot.flag(1)
        chat.throttle_seconds = 400
        held = office.scan(2)
        until(lambda: bot.speaking.take_step() > 300)
        asked = chat.say(ADA, "sdml test a text")
        until(lambda: bot.listening.take_step() or "sdml test" in str(chat_log(office)))
        if clean_stop:
            running.close()
        chat.throttle_seconds = 0
        with ExitStack() as restarted:
            Bot(office, chat, until, restarted).line(f"({held.link})")
        start().answer(ADA, "sdml alive")
    assert len(chat.bot_lines) == 3 + clean_stop
    assert any(said.text.startswith(f":{asked} ") for said in chat.bot_lines) == clean_stop


def test_a_captcha_stops_chat_with_a_clear_message_and_pasted_cookies_get_past_it(office, chat, start):
    chat.captcha = True
    bot = start()
    assert min(bot.listening.take_step(), bot.speaking.take_step()) > 3600 and chat.logins == 1
    with pytest.raises(SdmlError, match=r"CAPTCHA.*chat\.cookies"):
        chat_check(office)
    office.sdml.configure(chat={"cookies": f"Cookie: prov=x; acct={chat.account_cookie}"})
    assert "listening" in start().answer(ADA, "sdml alive") and chat.logins == 2


def test_a_wrong_password_is_tried_once_and_named_on_the_page(office, chat, until):
    office.sdml.configure(chat={"password": "a wrong password"})
    url = office.serve()
    until(lambda: "Check chat.email and chat.password" in requests.get(f"{url}charcoal").text)
    assert chat.logins == 1 and "a wrong password" not in requests.get(f"{url}charcoal").text


def test_a_hung_request_and_a_silent_socket_end_in_errors(office, chat):
    room = Room(ChatAccount(office.desk().settings.chat, {}, lambda _: None, timeout=2), longest_silence=0.2)
    chat.faults_at["/ws-auth"].append("hang")
    with pytest.raises(SdmlError, match="timed out"):
        room.receive()
    chat.silent, deadline = True, time.monotonic() + 30
    with pytest.raises(SdmlError, match="silent"):
        while time.monotonic() < deadline:
            room.receive()


@pytest.mark.parametrize(
    "wrong", [{"prefix": "!!/"}, {"prefix": "sdc"}, {"prefix": "a b"}, {"room": 1}, {"cookies": "x"}]
)
def test_settings_that_cannot_work_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ChatSettings(**wrong)


def test_the_demo_shows_feedback_a_report_and_chat_and_logs_no_secret(sdml):
    log = sdml("demo", "--once").stderr
    for event in (
        "Charcoal's feedback.*says=spam",
        "report arrived",
        r"\[ sdml \]",
        "1 post marked spam",
        "watch list",
    ):
        assert re.search(event, log), log
    assert "failed" not in log and not re.search(r"\*\*\*|[0-9a-f]{32}", log)
