"""A post's HTML as text and links.

The API escapes what an author typed, and metasmoke stores it decoded. So `<` only opens a tag
that Stack Exchange itself allows, and never inside code: both forms then read alike.
"""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

_INLINE = "a|b|code|del|em|i|kbd|s|span|strike|strong|sub|sup"
_BLOCK = "p|pre|li|[oud]l|d[dt]|blockquote|[bh]r|h[1-6]|img|div|table|thead|tbody|t[rdh]"
_ATTRIBUTES = r"""(?:\s++[\w-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+\s*+/?>"""
_STRAY = re.compile(rf"<(?!/?(?i:{_BLOCK}|{_INLINE}){_ATTRIBUTES})")
_DECODED_CODE = re.compile(r"(<code\b[^<>]*+>[^<]*+)(<(?!/code>).*?)(?=</code>|\Z)", re.DOTALL)
_ESCAPED_AGAIN = re.compile(r"&amp;(?:amp;)*+(?=#?\w{2,8};)")
_BLOCK_TAG = re.compile(rf"</?(?i:{_BLOCK})\b[^<>]*+>")
# Dropping these before the parse keeps it linear however deeply they nest.
_INLINE_TAG = re.compile(r"</?+(?![aA]\b)[^<>]*+>")


class Link(NamedTuple):
    target: str
    label: str


class Body(NamedTuple):
    text: str  # prose and code in reading order, each link's target after its label
    links: tuple[Link, ...]


def safe_markup(html: str) -> str:
    """Escape whatever only looks like a tag. The result still needs sanitising for a page.

    >>> safe_markup("<p>a <!-- b <code><p></code></p>")
    '<p>a &lt;!-- b <code>&lt;p></code></p>'
    """
    html = _DECODED_CODE.sub(lambda code: code[1] + code[2].replace("<", "&lt;"), html)
    return _STRAY.sub("&lt;", html)


def read_body(html: str) -> Body:
    """The text that a reader sees, and where its links lead.

    >>> read_body('<p>Th<b>anks</b><a href="https://spam.example" rel="nofollow">..</a></p>').text
    'Thanks.. https://spam.example'
    """
    html = _ESCAPED_AGAIN.sub("&", safe_markup(html))
    page = LexborHTMLParser(_INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", html)))
    links = []
    for anchor in page.tags("a"):
        target, label = (anchor.attrs.get("href") or "").strip(), anchor.text().strip()
        if target:
            target = f"https:{target}" if target.startswith("//") else target
            links.append(Link(target, label))
            anchor.insert_after(" " if label == target else f" {target} ")
    return Body(page.text().strip(), tuple(links))
