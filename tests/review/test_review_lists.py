"""The Lists page, and the lists' part of a post's page. All posts are invented."""

import requests
from playwright.sync_api import expect

from sdml.lists.parsing import make_entry
from sdml.lists.smokedetector import read_list
from sdml.store.state.lists import list_entries, listings
from sdml.store.state.review import labels

ADVERT = '<p>Get <a href="https://zorblax.example">it</a>, see https://github.com or call 1-800-555-0199.</p>'


def own(office):
    with office.storage.state.read() as connection:
        return [(each.entry.action, each.entry.value) for each in listings.own(connection)]


def test_an_entry_is_added_only_as_it_was_previewed(office, page):
    office.scan(1, body=ADVERT)
    page.goto(f"{office.serve().rstrip('/')}/lists?kind=domain&value=zorblax.example")
    page.get_by_role("button", name="See what it would hit").click()
    expect(page.get_by_role("link", name="Buy cheap")).to_have_attribute("href", "/posts/superuser.com/1")
    page.get_by_label("Entry").fill("other.example")
    page.get_by_role("button", name="Block this domain").click()
    expect(page.get_by_text("Nothing was added")).to_be_visible()
    assert not own(office)
    page.get_by_role("button", name="Block this domain").click()
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    assert own(office) == [("block", "other.example")]
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("The lists are empty")).to_be_visible()


def test_one_key_blocks_a_flags_contacts_but_not_a_well_known_site(office, page):
    office.scan(1, body=ADVERT)
    page.goto(office.serve())
    expect(page.get_by_role("button", name="Block 2 contacts")).to_be_visible()
    page.keyboard.press("b")
    expect(page.get_by_label("Entries that hit this post").get_by_role("listitem")).to_have_count(2)
    assert own(office) == [("block", "zorblax.example"), ("block", "8005550199")]


def test_the_page_searches_pages_and_singles_out_the_noisy_and_the_slow(office, until):
    lines = ["<b>x</b>", "burn fat", "(?:a|aa)+$", *(rf"pills{number}\.example" for number in range(60))]
    with office.storage.state.write() as connection:
        list_entries.add_new(connection, read_list("bad_keywords", "\n".join(lines), now=0).new)
    post = office.scan(1, title="a" * 200 + "!")
    with office.storage.state.write() as connection:
        labels.record(connection, post, "ham", who="ada")
    url = office.serve().rstrip("/")

    def once_noted():
        """Hits and cut-offs are noted by whichever thread is free, and only if the database is."""
        assert "burn fat" in requests.get(f"{url}/posts/{post.key}").text.partition("Entries that hit")[2]
        shown = requests.get(f"{url}/lists").text
        return "Cut off for" in shown and "Noisiest" in shown and shown

    first = until(once_noted)
    slow, noisy = first.partition("63 entries")[0].partition("Cut off for")[2].split("Noisiest")
    assert "(?:a|aa)+$" in slow
    assert "burn fat" in noisy
    assert "0 spam, 1 not spam" in noisy
    assert "&lt;b&gt;x" in requests.get(f"{url}/lists?page=2").text
    found = requests.get(f"{url}/lists?q=Pills42.example").text
    assert r"pills42\.example" in found
    assert "pills41" not in found
    assert f'href="/posts/{post.key}"' in requests.get(f"{url}/lists?entry=2").text
    assert "Switch on" in requests.post(f"{url}/lists", {"step": "remove", "id": 2, "q": "burn"}).text


def test_nothing_replaces_a_colleagues_entry_unseen(office):
    with office.storage.state.write() as connection:
        list_entries.add(connection, make_entry("domain", "docs.example", "allow"), "ada")
    url = f"{office.serve().rstrip('/')}/lists"
    form = {"step": "add", "kind": "domain", "value": "docs.example", "action": "block"}
    reply = requests.post(url, form)
    assert (reply.status_code, "ada put it on the allow list" in reply.text) == (409, True)
    assert (
        "allowed by ada" in requests.post(f"{url}/contacts", json={"contacts": ["domain:docs.example"]}).text
    )
    assert requests.post(url, form | {"value": "no dots"}).status_code == 400
    assert own(office) == [("allow", "docs.example")]
