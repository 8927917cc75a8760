"""A post's HTML as text and links.

The API escapes what an author typed, and metasmoke stores it decoded. An HTML parser would let a decoded
`<script>` or `<!--` swallow the rest of the post. So `<` opens only the few tags that Stack Exchange allows,
and never inside code: both forms then read alike, in time linear in their length.
"""

import re
from html import unescape
from typing import NamedTuple

import msgspec

# Stands between a body's prose and its code blocks. It is white space, so code alone reads as prose.
CODE_FOLLOWS = "\x1c"

_INLINE = "a|b|code|del|em|i|kbd|s|span|strike|strong|sub|sup"
_BLOCK = "p|pre|li|[oud]l|d[dt]|blockquote|[bh]r|h[1-6]|img|div|table|thead|tbody|t[rdh]"
_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_TAG_END = rf"(?:>|(?:\s++[\w-]++={_VALUE})*+\s*+/?>)"
_STRAY = re.compile(rf"<(?!/?(?:{_BLOCK}|{_INLINE}){_TAG_END})")
_BLOCK_TAG, _INLINE_TAG = (re.compile(rf"</?+(?:{names}){_TAG_END}") for names in (_BLOCK, _INLINE))
_ANCHOR = re.compile(
    rf"<a(?:\s++(?!href)[\w-]++={_VALUE})*+\s++href=({_VALUE}){_TAG_END}((?:[^<]++|<(?!/?a\b))*+)"
)
_DECODED_CODE = re.compile(r"(<code\b[^<>]*+>[^<]*+)(<(?!/code>).*?)(?=</code>|\Z)", re.DOTALL)
_CODE_BLOCK = re.compile(r"<pre\b[^<>]*+>((?:[^<]++|<(?!/?pre\b))*+)</pre>")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+(?=#?\w{2,8};)")


class Link(msgspec.Struct, frozen=True, gc=False):
    target: str
    label: str


class Body(NamedTuple):
    text: str  # the prose, with each link's target after its label, and then any code blocks
    links: tuple[Link, ...]


def safe_markup(html: str) -> str:
    """Escape whatever only looks like a tag. The result still needs sanitising for a page.

    >>> safe_markup("<p>a <!-- b <code><p></code></p>")
    '<p>a &lt;!-- b <code>&lt;p></code></p>'
    """
    return _STRAY.sub("&lt;", _escape_code(html))


def read_body(html: str) -> Body:
    """The text that a reader sees, and where its links lead.

    >>> read_body('<p>Th<b>anks</b><a href="https://spam.example" rel="nofollow">..</a></p>').text
    'Thanks.. https://spam.example'
    """
    links = []

    def spell_out(anchor: re.Match[str]) -> str:
        target, label = anchor[1].strip("\"' "), _without_tags(anchor[2]).strip()
        target = f"https:{target}" if target.startswith("//") else target
        if target:
            links.append(Link(_decoded(target), _decoded(label)))
        return f"{anchor[2]} " if label == target else f"{anchor[2]} {target} "

    html = _ANCHOR.sub(spell_out, _escape_code(html))
    if "<pre" in html:
        pieces = _CODE_BLOCK.split(html)
        html = "\n".join([*pieces[::2], CODE_FOLLOWS, *pieces[1::2]])
    return Body(_decoded(_without_tags(html)).strip(), tuple(links))


def _escape_code(html: str) -> str:
    return _DECODED_CODE.sub(lambda code: code[1] + code[2].replace("<", "&lt;"), html)


def _without_tags(html: str) -> str:
    return _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", html)) if "<" in html else html


def _decoded(text: str) -> str:
    if "&" not in text:
        return text
    text = _ESCAPED_AGAIN.sub("&", text).replace("&quot;", '"').replace("&lt;", "<").replace("&gt;", ">")
    # Python refuses to read a number of thousands of digits.
    return unescape(re.sub(r"&#(?=\d{9})", "&amp;#", text))
