import html

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdml.model.counts import add_counts, count, negated
from sdml.post import Post
from sdml.text.contacts import contacts_of
from sdml.text.folding import unmask
from sdml.text.markup import read_body
from sdml.text.reading import read
from sdml.text.words import Words

MARKUP = st.lists(
    st.sampled_from(
        ["<script>", "<!--", "<?php", "<p>", "<b", "&", "&amp;", "&lt;", "a < b", '"', "word", "\n"]
    )
).map("".join)


@given(MARKUP)
def test_the_apis_code_and_metasmokes_decoded_code_read_alike(code):
    from_api = f"<p>Before</p><pre><code>{html.escape(code)}</code></pre><p>after &amp; on</p>"
    assert read_body(from_api) == read_body(html.unescape(from_api))


@pytest.mark.parametrize(
    "stray", ["<script>", "<!--", "<style>", "<textarea>", "<?php", '<a href="', "<code>", "<x"]
)
def test_a_stray_tag_hides_nothing_after_it(stray):
    assert "buy pills" in read_body(f"<p>Hello {stray} buy pills</p>").text


def test_markup_that_differs_by_year_is_no_evidence():
    old = '<p>See <a href="https://a.example/x" rel="nofollow">it</a><img src="http://i.imgur.com/a.png"></p>'
    new = '<p>See <a rel="me" href="https://a.example/x">it</a><img src="https://i.sstatic.net/a" /></p>'
    assert read_body(old).text == read_body(new).text


@pytest.mark.parametrize(
    "disguised", ["pi\u2062lls", "pi\u200blls", "pi\u00adlls", "𝐩𝐢𝐥𝐥𝐬", "ⓟⓘⓛⓛⓢ", "рills", "ᴘɪʟʟꜱ"]
)
def test_a_disguised_word_is_the_same_word_and_is_noticed(disguised):
    text, disguises = unmask(f"buy {disguised}")
    assert text == "buy pills"
    assert disguises


@pytest.mark.parametrize(
    "text", ["Как открыть файл в Python?", "Это сорт, а не тип", "日本語のテキスト", "👨‍👩‍👧 می\u200cروم"]
)
def test_other_scripts_are_no_disguise(text):
    assert unmask(text)[1] == 0


def test_digits_that_stand_for_letters_are_read_as_letters_but_numbers_are_not():
    plain, disguised, number, word = Words(["free", "fr33", "50", "so"]).keys
    assert plain == disguised
    assert number != word


@pytest.mark.parametrize(
    ("text", "contacts"),
    [
        ("Dial l-8OO-555-0|99", ["phone:8005550199"]),
        ("+1 (800) 555-0199 online", ["phone:8005550199"]),
        ("Write to sales@shop.example", ["email:sales@shop.example"]),
        ("Telegram: @pillking", ["handle:telegram/pillking"]),
        ("加微信243000000", ["handle:wechat/243000000"]),
        ("Visit www.best-pills.co.uk now", ["domain:best-pills.co.uk"]),
        ('Thanks<a href="https://spam.example">..</a>', ["domain:spam.example"]),
        ("mobile 2018-04-12 19:30:28.137787+1000", []),
        ("Call main.py with 3.14159265358 or hash 7Qq4j9b8003380446e9", []),
    ],
)
def test_contacts_are_found_through_their_disguises_and_not_in_logs(text, contacts):
    assert contacts_of(Post(body=text)) == contacts


@given(st.lists(st.tuples(st.text(), st.text(), st.booleans()), min_size=1, max_size=6))
def test_counts_add_up_whatever_the_batch_and_unlearn_exactly(rows):
    readings = [read(Post(site="a.example", title=title, body=body, reputation=1)) for title, body, _ in rows]
    spam = np.array([row[2] for row in rows])
    one_by_one = [count([reading], spam[index : index + 1]) for index, reading in enumerate(readings)]
    left = add_counts([count(readings, spam), *map(negated, one_by_one)])
    assert not any(table.values.any() for table in left.values())
