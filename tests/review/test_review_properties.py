import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sdml.model.score import Clue
from sdml.post import Post
from sdml.review.evidence import Highlighter
from sdml.review.waves import group
from sdml.review.web.body import inert_body
from sdml.text.printable import printable

CLUES = [Clue("word", "pills", 2), Clue("domain", "pills.example", 3), Clue("phone", "8005550199", 4)]
PIECES = """<a href="javascript:x">|<a href='//pills.example/"onclick=x'>|</a>|<img src=x onerror=x>|<p
style=x>|<script>|<!--|-->|</p>|</div>|<code>|</code>|<table>|<td>|<svg
>|<math>|&lt;|&#60;b|pills|<|>|"|\u200b|𝐩|é|ﬁ|한| """
markup = st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=30).map("".join)


@given(markup)
def test_no_markup_leaves_anything_active(html):
    page = LexborHTMLParser(
        f"<main><div>{inert_body(html, Highlighter(CLUES))}</div><footer></footer></main>"
    )
    assert [node.tag for node in page.css_first("main").iter()] == ["div", "footer"]
    for node in page.css("main *"):
        assert node.tag not in ("a", "img", "script", "svg", "math", "style")
        assert not node.attributes or (
            node.tag in ("mark", "span") and {*node.attributes} <= {"class", "title"}
        )


@given(markup)
def test_highlighting_keeps_every_character_in_order(text):
    spans = Highlighter(CLUES).passages(text)
    assert "".join(span.text for span in spans) == "\n".join(map(printable, text.split("\n")))


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("ﬁne PILLS here", "PILLS"),
        ("\u200b\u200b pi\u2062lls", "pi�lls"),
        ("buy рillѕ", "рillѕ"),
        ("at www.pills.example/x", "pills.example"),
        ("call l-8OO-555-0|99 now", "8OO-555-0|99"),
    ],
)
def test_disguised_evidence_is_marked_where_it_stands(text, marked):
    assert [span.text for span in Highlighter(CLUES).passages(text) if span.weight] == [marked]


@pytest.mark.parametrize("piece", ["<blockquote>", "<a ", "<b>x", "1 "])
def test_a_huge_or_deeply_nested_body_is_still_shown(piece):
    assert "the end" in inert_body(piece * (30_000 // len(piece)) + " the end", Highlighter(CLUES))


def test_waves_join_near_copies_and_rare_contacts_but_not_common_links(office):
    text = "Our certified experts restore lost mail accounts within minutes, at any hour of the day or night."
    bodies = [
        text,
        "Read the manual on https://github.com before you ask",
        text.replace("minutes", "𝐦𝐢𝐧𝐮𝐭𝐞𝐬").replace("certified", "trusted"),
        "There is a fork of it at https://github.com as well",
        "Lose weight at https://zorblax.example",
        "For better skin see https://zorblax.example or dial +1 800 555 0199",
        "Printer help: 1-8OO-555-0199",
        "???",
        "!!!",
    ]
    groups = group(
        [Post(body=body) for body in bodies],
        office.desk().model.memory().rare,
    )
    assert [each.members for each in groups] == [[0, 2], [1], [3], [4, 5, 6], [7], [8]]
    assert groups[3].contacts == ["domain:zorblax.example", "phone:8005550199"]
