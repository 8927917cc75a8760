"""In Chromium: a label lands on what was on screen, whatever the link, the queue or a colleague does."""

import pytest
from playwright.sync_api import expect
from review_helpers import PHONE, PILLS, poll, press, reading

pytestmark = pytest.mark.usefixtures("pinned_scores")


def status(page):
    return page.get_by_role("status")


def open_intercepted(page, url):
    """A loaded page can let a request slip past its first route, so interception starts before it loads."""
    page.route("**/never-requested", lambda route: route.abort())
    page.goto(url)


def flood(office, ids):
    """Flags that form no wave."""
    return [office.scan(id, title=f"Post {id}", body=f"{id**9:x} {id**11:x}") for id in ids]


def test_two_operators_are_steered_apart_and_the_second_label_is_refused_until_overruled(office, tab):
    office.sdml.configure(web={"password": "open sesame"})
    second, first = office.scan(2), office.scan(1)
    url = office.serve()
    ada, bo = (tab(http_credentials={"username": name, "password": "open sesame"}) for name in ("ada", "bo"))
    for each in (ada, bo):
        each.goto(url)
    expect(reading(ada)).to_have_text(first.title)
    expect(reading(bo)).to_have_text(second.title)
    expect(bo.get_by_text("ada has this open")).to_be_visible()
    bo.keyboard.press("k")
    expect(reading(bo)).to_have_text(first.title)
    press(ada, "s")
    expect(reading(ada)).to_have_text(second.title)
    poll(bo)
    expect(bo.locator("#changed")).to_contain_text("ada marked this spam")
    press(bo, "h")
    expect(bo.get_by_role("alert")).to_contain_text("ada marked superuser.com/questions/1 spam")
    press(bo, "h")
    press(bo, "w")
    expect(status(bo)).to_contain_text("1 post marked not spam")
    assert office.log() == [(1, "spam"), (1, "ham")]

    press(ada, "u")
    expect(status(ada)).to_contain_text("bo marked superuser.com/questions/1 not spam")
    expect(reading(ada)).to_have_text(first.title)
    press(ada, "s")
    expect(ada.get_by_role("alert")).to_be_visible()
    assert office.labels() == {1: "ham"}


def test_the_same_label_twice_says_who_was_first(office, page):
    post = office.scan(1)
    page.set_viewport_size(PHONE)
    page.goto(office.serve())
    office.desk().label(post, "spam", who="a colleague with a very long name, known as bo")
    poll(page)
    expect(page.locator("#changed")).to_contain_text("bo marked this spam")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    press(page, "s")
    expect(status(page)).to_contain_text("bo marked superuser.com/questions/1 spam")
    press(page, "u")
    expect(status(page)).to_have_text("Nothing to undo.")


def test_the_open_post_and_an_undone_one_stay_within_reach_however_many_flags_arrive(office, page):
    post = office.scan(1)
    page.goto(office.serve())
    flood(office, range(100, 205))
    poll(page)
    expect(page.locator("#total")).to_have_text("106")
    expect(page.locator("#changed")).to_be_hidden()
    press(page, "h")
    expect(reading(page)).to_have_text("Post 204")
    press(page, "u")
    expect(status(page)).to_contain_text(post.title)
    press(page, "s")
    expect(status(page)).to_contain_text("marked spam")
    assert office.log() == [(1, "ham"), (1, None), (1, "spam")]


def test_undo_reopens_a_single_post_alone_although_it_has_grown_into_a_wave(office, page):
    office.scan(1, body=PILLS)
    page.goto(office.serve())
    press(page, "h")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    for id in (2, 3):
        office.scan(id, body=PILLS)
    press(page, "u")
    expect(page.get_by_text("2 more posts in this wave")).to_be_visible()
    press(page, "s")
    expect(page.locator(".open .wave h2")).to_contain_text("2 posts")
    assert office.labels() == {1: "spam"}


def test_undo_on_a_posts_page_takes_back_that_posts_label_only(office, page):
    url, posts = office.serve(), [office.scan(1), office.scan(2), office.scan(3)]
    for post in posts[:2]:
        page.goto(f"{url}posts/{post.key}")
        press(page, "s")
        expect(page.get_by_text("marked spam", exact=True)).to_be_visible()
    for post, words in ((posts[2], "Nothing to undo"), (posts[0], posts[0].title)):
        page.goto(f"{url}posts/{post.key}")
        press(page, "u")
        expect(status(page)).to_contain_text(words)
    assert office.labels() == {2: "spam"}


def test_a_lost_reply_decides_nothing_twice_and_undo_still_finds_its_label(office, page):
    office.scan(2)
    office.scan(1)
    open_intercepted(page, office.serve())
    press(page, "s")
    expect(status(page)).to_contain_text("marked spam")
    page.route("**/labels", lambda route: (route.fetch(), route.abort()))
    press(page, "h")
    expect(status(page)).to_contain_text("does not answer")
    assert office.log() == [(1, "spam"), (2, "ham")]
    page.route("**/undo", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "u")
    expect(status(page)).to_contain_text("Took back")
    assert office.log() == [(1, "spam"), (2, "ham"), (2, None)]


def test_a_key_pressed_before_the_next_post_is_on_screen_decides_nothing(office, page, until):
    third, second, _ = (office.scan(id) for id in (3, 2, 1))
    open_intercepted(page, office.serve())
    held = []
    page.route(
        "**/live",
        lambda route: (
            route.fallback() if held or "prefer" not in route.request.post_data else held.append(route)
        ),
    )
    press(page, "x")
    until(lambda: page.title() and held)  # routes are only handled during a call to the browser
    page.keyboard.press("s")
    expect(status(page)).to_contain_text("Not yet")
    held[0].fallback()
    expect(reading(page)).to_have_text(second.title)

    page.get_by_role("button", name="Not spam").click()
    expect(reading(page)).to_have_text(third.title)
    page.get_by_role("button", name="Not spam").click(trial=True)
    page.mouse.down(click_count=2)  # a double click whose second half comes after the next post
    page.mouse.up(click_count=2)
    press(page, "x")
    expect(page.get_by_text("You have skipped the rest")).to_be_visible()
    assert office.labels() == {2: "ham"}


def test_a_key_pressed_as_a_flag_opens_in_an_empty_queue_decides_nothing(office, page):
    page.goto(office.serve())
    page.evaluate("""new MutationObserver(() => document.body.dispatchEvent(
        new KeyboardEvent("keydown", { key: "s", bubbles: true }))).observe(entries, { childList: true })""")
    office.scan(1)
    poll(page)
    expect(status(page)).to_contain_text("Not yet")
    assert office.log() == []


def test_a_phone_that_has_scrolled_past_the_open_post_is_taken_back_to_it(office, page):
    flood(office, range(100, 115))
    office.scan(1)
    page.set_viewport_size(PHONE)
    page.goto(office.serve())
    page.get_by_text("Post 102").scroll_into_view_if_needed()
    page.get_by_role("button", name="Spam", exact=True).click()
    expect(status(page)).to_contain_text("Nothing was recorded")
    expect(reading(page)).to_be_in_viewport()
    assert office.log() == []
