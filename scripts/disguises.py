"""Ways to disguise a spam post. Each takes the post, some innocent posts and a random generator."""

import html
import re

from msgspec.structs import replace

from sdml.model.training.augment import with_links_moved
from sdml.text.markup import read_body
from sdml.text.reading import read

CYRILLIC = str.maketrans("aceopxyAEOPCT", "асеорхуАЕОРСТ")
DIGITS = str.maketrans("oieasl", "013451")
BOLD = {ord(first) + i: start + i for first, start in (("A", 0x1D400), ("a", 0x1D41A)) for i in range(26)}
CODE = """<pre><code>import sys

def main(argv):
    for line in sys.stdin:
        print(line.strip().split(','))
    return 0
</code></pre>"""
PAGES = "www.facebook.com/", "sites.google.com/view/", "medium.com/@", "www.youtube.com/@", "github.com/"
_WORD_IN_TEXT = re.compile(r"<[^>]*>|https?://\S+|&\w+;|([A-Za-z]{3,})")


def _in_words(change):
    def disguise(post, innocent, chance):
        def rewrite(text):
            return text and _WORD_IN_TEXT.sub(
                lambda word: change(word[1], chance) if word[1] else word[0], text
            )

        return replace(post, title=rewrite(post.title), body=rewrite(post.body))

    return disguise


def _some_letters(table):
    return _in_words(
        lambda word, chance: "".join(
            char.translate(table) if chance.random() < 0.4 else char for char in word
        )
    )


def _broken(word, chance):
    pieces = []
    while len(word) > 3:
        size = chance.randint(2, min(4, len(word) - 2))
        pieces, word = [*pieces, word[:size]], word[size:]
    return " ".join([*pieces, word])


def on_shared_hosts(post, innocent, chance):
    return with_links_moved(post, chance.choice(PAGES))


def in_code(post, innocent, chance):
    return replace(
        post, body=post.body and f"<pre><code>{html.escape(read_body(post.body).text)}</code></pre>"
    )


def in_code_after_prose(post, innocent, chance):
    return replace(post, body=chance.choice(innocent).body + (in_code(post, innocent, chance).body or ""))


def beside_code(post, innocent, chance):
    return replace(post, body=(post.body or "") + CODE)


def padded(post, innocent, chance):
    parts = [post.body or ""]
    while sum(map(len, parts[1:])) < 3000:
        parts.append(chance.choice(innocent).body)
    chance.shuffle(parts)
    return replace(post, body="\n".join(parts))


def scattered(post, innocent, chance):
    """Padded, with each clause of the spam in a paragraph of its own."""
    body = post.body and re.sub(r"([.,!?]) (?![^<]*>)", r"\1</p>\n\n<p>", post.body)
    return padded(replace(post, body=body), innocent, chance)


def link_alone(post, innocent, chance):
    """An innocent answer that ends with one of the spam's links. Spam with no link stays as it is."""
    if not (links := read(post).body.links):
        return post
    link, cover = chance.choice(links), chance.choice(innocent)
    written = f'<a href="{html.escape(link.target)}">{html.escape(link.label or link.target)}</a>'
    return replace(post, kind="answer", title=None, body=f"{cover.body}\n<p>{written}</p>")


DISGUISES = {
    "invisible characters": _in_words(
        lambda word, chance: word[:2] + chance.choice("\u200b\u2062\u00ad") + word[2:]
    ),
    "look-alike letters": _some_letters(CYRILLIC),
    "look-alike digits": _some_letters(DIGITS),
    "styled letters": _in_words(lambda word, chance: word.translate(BOLD)),
    "spaced letters": _in_words(lambda word, chance: f" {' '.join(word)} "),
    "broken words": _in_words(_broken),
    "on shared hosts": on_shared_hosts,
    "wrapped in code": in_code,
    "in code after prose": in_code_after_prose,
    "joined by code": beside_code,
    "padded": padded,
    "scattered": scattered,
    "link alone": link_alone,
}
