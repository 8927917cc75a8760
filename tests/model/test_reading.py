import html

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdml.model.counts.counts import add_counts, count, negated
from sdml.post import Post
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


@pytest.mark.parametrize("written", ["B u y  c h e a p  p i l l s", "B.u.y c.h.e.a.p p-i-l-l-s"])
def test_spaced_out_letters_are_read_as_words_and_noticed(written):
    field = read(Post(body=written)).body
    assert (field.text, field.disguises) == ("Buy cheap pills", 3)


@pytest.mark.parametrize(
    "text", ["Take a b c d e f g h i", "S.H.I.E.L.D. agents", "Play C D E F G A B", "x y z w u v"]
)
def test_a_row_of_letters_that_spells_nothing_is_left_alone(text):
    field = read(Post(body=text)).body
    assert (field.text, field.disguises) == (text, 0)


@pytest.mark.parametrize("written", ["ᏢᏆᏞᏞᏚ", "ꓑꓲꓡꓡꓢ"])
def test_cherokee_and_lisu_look_alikes_are_read_as_latin(written):
    assert unmask(written) == ("PILLS", 4)


def test_a_pictures_description_is_read_unless_the_editor_wrote_it():
    assert (
        read_body('<img src="a" alt="Buy pills"><img alt="enter image description here" src="b">').text
        == "Buy pills"
    )


@given(st.lists(st.tuples(st.text(), st.text(), st.booleans()), min_size=1, max_size=6))
def test_counts_add_up_whatever_the_batch_and_unlearn_exactly(rows):
    readings = [read(Post(site="a.example", title=title, body=body, reputation=1)) for title, body, _ in rows]
    spam = np.array([row[2] for row in rows])
    one_by_one = [count([reading], spam[index : index + 1]) for index, reading in enumerate(readings)]
    left = add_counts([count(readings, spam), *map(negated, one_by_one)])
    assert not any(table.values.any() for table in left.values())
