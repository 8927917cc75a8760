"""Check, search and the dashboard say what the database and the model say."""

import math
import re
import time
from datetime import UTC, datetime

import pytest
import requests
from selectolax.lexbor import LexborHTMLParser

from sdml.clock import DAY, HOUR, MINUTE
from sdml.post import Post
from sdml.review.wording import percent

HONEST = {"title": "Why is my disk slow?", "body": "<p>It clicks since I ran the update on Monday.</p>"}
ADVERT = '<p>I had the same error, and <a href="https://quillomatic.example/fix">this tool</a> fixed it.</p>'


def found(reply, selector):
    assert reply.status_code == 200, reply.text
    return [" ".join(node.text().split()) for node in LexborHTMLParser(reply.text).css(selector)]


def check(url, text, **fields):
    return requests.post(f"{url}check", data={"text": text, **fields})


def test_check_shows_and_stores_one_current_score_that_its_clues_add_up_to(office, network):
    post = office.scan(1, "ham", title=HONEST["title"], body=ADVERT, question_id=1)
    network.add(post)
    office.desk().label(office.scan(2, body=ADVERT, title=HONEST["title"]), "spam", who="ada")
    reply = check(office.serve(), post.link)
    stored = office.desk().stored(post.site, 1)
    assert stored.verdict == "spam" and stored.flagged_at
    assert found(reply, "article .chance") == [f"{percent(stored.p_spam)}spam"]
    listed = [float(weight) for weight in found(reply, ".clues b")]
    prior, rest, total = map(float, re.findall(r"[+-]\d+\.\d", found(reply, ".sum")[0]))
    assert prior + rest + sum(listed) == pytest.approx(total, abs=0.05 * (len(listed) + 3))
    assert 1 / (1 + math.exp(-total)) == pytest.approx(stored.p_spam, abs=0.02)


def test_reading_a_labelled_miss_does_not_turn_it_into_a_catch(office):
    post = office.scan(1, "ham", body=ADVERT)
    office.desk().label(post, "spam", who="ada")
    url = office.serve()
    assert (
        "Before it was labelled, sdml gave it <1%"
        in found(requests.get(f"{url}posts/{post.key}"), "article")[0]
    )
    assert found(requests.get(f"{url}search?verdict=missed"), ".count") == ["1 post"]


def test_check_says_when_the_api_fails_and_when_the_post_is_gone(office, network):
    post, url = office.scan(1), office.serve()
    restored = office.scan(2)
    office.delete(restored)
    network.add(restored)
    gone = check(url, post.link)
    assert "no longer on the site" in found(gone, ".problem")[0]
    assert "deleted" in found(gone, ".badge") and "still up" not in found(gone, ".badge")
    back = check(url, restored.link)
    assert found(back, ".problem") == [] and "still up" in found(back, ".badge")
    network.faults.extend(["html"] * 2)
    assert "API did not give this post" in found(check(url, restored.link), ".problem")[0]
    assert not office.desk().stored(post.site, 2).deleted


def test_check_understands_links_as_people_paste_them(office, network):
    network.add(Post(site="superuser.com", id=7, **HONEST))
    url, link = office.serve(), "https://superuser.com/questions/7/why-is-my-disk-slow"
    for text in (f"[Why is my disk (C:) slow?]({link})", f"{link}.", f"<{link}>", "superuser.com/posts/7"):
        assert "/posts/superuser.com/7" in check(url, text).url, text
    assert "has no post 8" in check(url, "superuser.com/q/8").text
    asked = len(network.api.requests)
    assert found(check(url, "https://pills.example/posts/123"), "article h2") == ["Your text"]
    assert len(network.api.requests) == asked


def test_a_pasted_text_can_be_labelled_once_and_taken_back(office):
    url = office.serve()
    result = check(url, ADVERT).url

    def label(action, label, seen=""):
        form = {"action": action, "label": label, "seen": seen}
        return requests.post(result.replace("/check", "/check/label"), data=form)

    for _ in range(2):
        assert found(label("a", "spam"), "form .badge") == ["marked spam"]
    assert found(check(url, ADVERT.replace("same", "very same")), "article .chance small") == ["spam"]
    assert "marked this text spam" in found(label("b", "ham"), ".problem")[0]
    assert found(requests.get(f"{url}check"), ".history .badge") == ["spam"]
    assert found(label("c", "", seen="spam"), "form .badge") == []
    assert office.log() == [(None, "spam"), (None, None)]


def test_search_by_domain_finds_what_sdml_read_and_counts_it(office):
    bodies = {
        "link": '<a href="https://shop.pills.example/a">here</a>',
        "disguised": "visit 𝐩ills[.]example today",
        "address": "write to sales@pills.example",
        "longer": "https://best-pills.example",
        "words": "good pills, example given",
        "short": "https://bit.ly/3abcde",
    }
    for id, (title, body) in enumerate(bodies.items(), start=1):
        office.scan(id, title=title, body=body)
    url = f"{office.serve()}search"
    reply = requests.get(url, {"domain": "pills.example"})
    assert found(reply, ".results .title") == ["address", "disguised", "link"]
    assert found(reply, ".count") == ["3 posts"]
    for domain, title in (("shop.pills.example", "link"), ("bit.ly", "short"), ("bit.ly/3abcde", "short")):
        assert found(requests.get(url, {"domain": domain}), ".results .title") == [title]


def test_search_matches_text_and_not_markup_and_the_date_that_a_row_shows(office):
    body = '<p>It <strong>won&#39;t</strong> bo<b>ot</b> <a href="//a.example" rel="nofollow">now</a></p>'
    office.scan(1, title="old", body=body, created_at=datetime(2020, 3, 1, 12, tzinfo=UTC))
    office.scan(2, title="new")
    url = f"{office.serve()}search"
    cases = [
        ({"text": '"it won’t boot"'}, ["old"]),
        ({"text": "nofollow"}, []),
        ({"text": "strong"}, []),
        ({"since": "2020-03-01", "until": "2020-03-01"}, ["old"]),
        ({"since": "2021-01-01"}, ["new"]),
    ]
    for query, titles in cases:
        assert found(requests.get(url, query), ".results .title") == titles, query


def tiles(url, span="day"):
    return found(requests.get(f"{url}dashboard", {"span": span}), ".tiles b")[:3]


def test_a_judged_flag_that_is_edited_counts_once_with_its_label(office):
    desk = office.desk()
    desk.label(office.scan(1, at=time.time() - HOUR), "spam", who="ada")
    desk.label(office.scan(2), "ham", who="ada")
    office.scan(1, body="Edited")
    assert tiles(office.serve()) == ["2", "2", "50.0%"]


def test_each_period_is_as_long_as_it_says(office):
    now, url = time.time(), office.serve()
    ages = [edge + margin for edge in (DAY, 7 * DAY, 30 * DAY) for margin in (-3 * MINUTE, MINUTE)]
    for id, age in enumerate(ages, start=1):
        office.scan(id, at=now - age)
    assert [tiles(url, span)[:2] for span in ("day", "week", "month")] == [["1", "1"], ["3", "3"], ["5", "5"]]


def test_a_checked_link_is_no_live_flag_and_each_ranking_links_to_the_posts_that_it_counted(office, network):
    body = '<p>Buy cheap weight loss pills, free trial at <a href="https://pills.example">our shop</a></p>'
    network.add(Post(site="superuser.com", id=9, title="Best weight loss pills", body=body, reputation=1))
    office.scan(1, body=body)
    office.scan(2, "ham", withdrawn=True, body=body)
    office.scan(3, at=time.time() - 2 * DAY, body=body)
    url = office.serve()
    check(url, "superuser.com/q/9")
    assert office.desk().stored("superuser.com", 9).flagged_at
    assert tiles(url)[:2] == ["2", "2"]
    rows = LexborHTMLParser(requests.get(f"{url}dashboard").text).css(".ranking li:has(a)")
    assert [(row.css_first("a").text(), row.css_first("b").text()) for row in rows] == [
        ("superuser.com", "2"),
        ("pills.example", "2"),
    ]
    for row in rows:
        assert found(requests.get(url + row.css_first("a").attributes["href"][1:]), ".count") == ["2 posts"]
