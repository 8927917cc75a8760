import pytest
from playwright.sync_api import expect
from review_helpers import DESKTOP, PHONE, PILLS, poll, press, reading

pytestmark = pytest.mark.usefixtures("pinned_scores")


def test_one_key_decides_a_flag_and_opens_the_next(office, page):
    third, second, first = (office.scan(id) for id in (3, 2, 1))
    page.goto(office.serve())
    for post, key in ((first, "s"), (second, "h"), (third, "o")):
        expect(reading(page)).to_have_text(post.title)
        press(page, key)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert office.labels() == {1: "spam", 2: "ham", 3: "other"}


def test_undo_brings_a_post_back_even_after_a_reload(office, page):
    second, first = office.scan(2), office.scan(1)
    page.goto(office.serve())
    press(page, "s")
    expect(reading(page)).to_have_text(second.title)
    page.reload()
    page.keyboard.press("u")
    expect(reading(page)).to_have_text(first.title)
    assert office.labels() == {}
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_have_text("Nothing to undo.")
    assert office.log() == [(1, "spam"), (1, None)]


def test_moving_and_skipping_decide_nothing(office, page):
    second, first = office.scan(2), office.scan(1)
    page.goto(office.serve())
    for key, post, waiting in (("j", second, 2), ("k", first, 2), ("x", second, 1), ("u", first, 2)):
        press(page, key)
        expect(reading(page)).to_have_text(post.title)
        expect(page.locator(".entry")).to_have_count(waiting)
    assert office.log() == []


def test_a_wave_is_decided_together_without_its_unticked_members(office, page):
    office.scan(4, site="askubuntu.com", body=f"<p>Why is this spam still up? {PILLS}</p>", reputation=900)
    office.scan(3, site="serverfault.com", body=f"<p>My aunt found it {PILLS}</p>")
    office.scan(2, site="math.stackexchange.com", body=f"<p>Order a bottle {PILLS}</p>")
    office.scan(1, body=f"<p>Lose ten pounds {PILLS}</p>")
    page.goto(office.serve())
    expect(page.locator(".wave h2")).to_have_text("4 posts on 4 sites, sharing slimfast-keto.example")
    expect(page.get_by_label("Include askubuntu.com/4")).not_to_be_checked()
    page.keyboard.press("m")
    expect(page.locator(".open .body")).to_contain_text("Order a bottle")
    page.keyboard.press("t")
    expect(page.get_by_label("Include math.stackexchange.com/2")).not_to_be_checked()
    press(page, "s")
    expect(page.locator(".wave h2")).to_contain_text("2 posts")
    assert office.labels() == {1: "spam", 3: "spam"}
    page.keyboard.press("u")
    expect(page.get_by_text("2 more posts in this wave")).to_be_visible()
    expect(page.locator(".open .wave input:checked")).to_have_count(2)
    expect(page.get_by_label("Include serverfault.com/3")).to_be_checked()
    assert office.labels() == {}


def test_a_post_that_joins_an_open_wave_is_not_decided_unseen(office, page):
    for id in (1, 2):
        office.scan(id, body=PILLS)
    page.goto(office.serve())
    late = office.scan(3, body=PILLS)
    poll(page)
    expect(page.get_by_text("1 more post in this wave")).to_be_visible()
    press(page, "s")
    expect(reading(page)).to_have_text(late.title)
    assert office.labels() == {1: "spam", 2: "spam"}


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_new_flags_and_deletions_arrive_without_moving_what_is_being_read(office, page, size):
    page.set_viewport_size(size)
    page.goto(office.serve())
    first = office.scan(1)
    poll(page)
    expect(reading(page)).to_have_text(first.title)
    places = [page.locator(".open").bounding_box()["y"], reading(page).bounding_box()["y"]]
    office.scan(2)
    newest = office.scan(3)
    office.delete(first)
    poll(page)
    expect(page.get_by_text("2 new posts")).to_be_visible()
    expect(page.locator(".open article .badge", has_text="deleted")).to_be_visible()
    now = [page.locator(".open").bounding_box()["y"], reading(page).bounding_box()["y"]]
    assert now == pytest.approx(places, abs=1)
    page.keyboard.press("g")
    expect(reading(page)).to_have_text(newest.title)


def test_a_label_on_a_text_since_edited_is_refused_and_the_new_text_shown(office, page):
    office.scan(1)
    page.goto(office.serve())
    office.scan(1, title="Now something else")
    press(page, "s")
    expect(page.get_by_role("status")).to_contain_text("The text changed")
    expect(reading(page)).to_have_text("Now something else")
    assert office.log() == []


def test_an_open_preview_gives_way_to_its_full_text_and_still_takes_one_key(office, page):
    office.scan(1, stage="preview", body="Burn fat ...")
    page.goto(office.serve())
    office.scan(1)
    expect(page.locator(".open .body")).to_contain_text("Order your free trial now")
    press(page, "s")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert office.labels() == {1: "spam"}


def test_a_long_post_is_read_with_the_keyboard(office, page):
    office.scan(1, body="<p>More.</p>" * 100 + "<p>The end.</p>")
    page.goto(office.serve())
    expect(page.get_by_text("The end.")).not_to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.get_by_text("Follow up")).to_be_in_viewport()


def test_one_key_copies_the_chat_command(office, page):
    office.scan(1, kind="answer")
    page.goto(office.serve())
    page.keyboard.press("c")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "!!/report https://superuser.com/a/1"


def test_a_missed_spam_is_found_explained_and_labelled_by_keyboard(office, page):
    office.scan(1, "ham", title="A quiet question", body="<p>Try the marvellous zorblax today.</p>")
    office.scan(2)
    url = office.serve()
    page.goto(url)
    page.keyboard.press("/")
    page.keyboard.type("marvellous zorblax\n")
    expect(page.locator(".results li")).to_have_count(1)
    page.get_by_role("link", name="A quiet question").press("Enter")
    expect(page.get_by_text("Speaks against")).to_be_visible()
    page.wait_for_load_state()
    press(page, "s")
    expect(page.get_by_text("marked spam", exact=True)).to_be_visible()
    assert office.labels() == {1: "spam"}
    page.goto(f"{url}search")
    page.get_by_label("sdml's verdict").select_option("Spam it missed")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".results .title")).to_have_text(["A quiet question"])


def test_a_hostile_post_runs_nothing_loads_nothing_and_links_nowhere(office, page):
    url = office.serve()
    trap = f"{url}trap"
    script = "<script>window.ran = 1</script>"
    office.scan(
        1,
        title=f'"><img src={trap} onerror="window.ran = 1">{script}',
        author=f'"{script}\u202e',
        body=f"""{script}<img src="{trap}.png" onerror="window.ran = 1"><iframe src="{trap}"></iframe>
        <a href="javascript:window.ran = 1">click</a> <a href="{trap}" onclick="window.ran = 1">this</a>
        <p style="position: fixed; inset: 0" class="open" id="toast">cover</p></div></div></li></ol>
        <form action="{trap}"><input type="checkbox" checked><button data-action="ham">go</button></form>
        <meta http-equiv="refresh" content="0; {trap}">
        <svg onload="window.ran = 1"><style>* {{ display: none }}
        Thanks<a href="https://hidden.example/x">..</a> <!-- the last words""",
    )
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for path in ("search", "posts/superuser.com/1", ""):
        page.goto(url + path)
        expect(page.get_by_text(script).first).to_be_visible()
        assert page.evaluate("window.ran") is None
    body = page.locator(".body")
    expect(body).to_contain_text("the last words")
    expect(body.locator(".hidden-link")).to_have_text("hidden link https://hidden.example/x")
    expect(
        body.locator("a, img, iframe, form, input, button, script, style, svg, [style], [id]")
    ).to_have_count(0)
    assert all(address.startswith(url) and "trap" not in address for address in requested)
    press(page, "s")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_back_returns_to_a_checked_text(office, page):
    page.goto(f"{office.serve()}check")
    page.get_by_label("A post's link").fill("Buy cheap pills")
    page.get_by_role("button", name="Check").click()
    page.wait_for_url("**/check?*")
    page.get_by_role("link", name="Dashboard").click()
    page.wait_for_url("**/dashboard")
    page.go_back()
    expect(page.locator(".body")).to_have_text("Buy cheap pills")
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_contain_text("marked spam")


def test_a_wave_of_answers_shows_each_text_and_remembers_its_ticks(office, page):
    for id in (1, 2):
        office.scan(id, kind="answer", title="An innocent question", body=f"Offer {id} {PILLS}")
    page.goto(office.serve())
    expect(page.locator(".wave .excerpt")).to_contain_text(["Offer 2", "Offer 1"])
    page.get_by_label("Include superuser.com/1").uncheck()
    page.reload()
    expect(page.get_by_label("Include superuser.com/1")).not_to_be_checked()
    press(page, "s")
    expect(page.get_by_role("status")).to_contain_text("1 post marked spam")
    assert office.labels() == {2: "spam"}


def test_awkward_markup_and_any_script_stay_readable_and_any_keyboard_works(office, page):
    persian, family = "می\u200cخواهم", "👨\u200d👩\u200d👧"
    cells = "".join(f"<td>column{number}</td>" for number in range(12))
    body = f"""<p>مرحبا {persian} {family}</p><p><i>English follows.</i></p><table><tr>{cells}</tr></table>
    <p>{"<sub>" * 30}<em>tiny</em>{"</sub>" * 30}</p>{"<blockquote>" * 40}<p><b>deep</b> down</p>"""
    office.scan(1, body=body)
    page.set_viewport_size(PHONE)
    page.goto(office.serve())
    shown = page.locator(".open .body")
    assert f"{persian} {family}" in shown.text_content()
    assert shown.locator("i").bounding_box()["x"] < 40
    assert shown.locator("em").bounding_box()["height"] >= 12
    assert shown.locator("blockquote p").bounding_box()["width"] > 250
    assert shown.locator("td").last.bounding_box()["height"] < 40
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.locator("body").dispatch_event("keydown", {"key": "ы", "code": "KeyS", "bubbles": True})
    expect(page.get_by_role("status")).to_contain_text("marked spam")


def test_no_page_is_wider_than_a_phone(office, tab):
    office.sdml.configure(web={"password": "open sesame"}, metasmoke={"key": "invented"})
    page = tab(http_credentials={"username": "ada", "password": "open sesame"})
    office.scan(1, title="x" * 150, body=f"<pre><code>{'y' * 500}</code></pre>", author="z" * 30)
    url = office.serve()
    page.set_viewport_size(PHONE)
    for path in ("", "search", "check", "dashboard", "lists", "posts/superuser.com/1"):
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
