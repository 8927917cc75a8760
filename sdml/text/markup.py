"""A post's HTML as text and links.

The API escapes what an author typed, and metasmoke stores it decoded. An HTML parser would let a decoded
`<script>` or `<!--` swallow the rest of the post. So `<` opens only the few tags that Stack Exchange allows,
and never inside code: both forms then read alike, in time linear in their length.
"""

import re
from html import unescape

import msgspec

# Stands between a body's prose and its code blocks. It is white space, so code alone reads as prose.
CODE_FOLLOWS = "\x1c"
# Stands where a link or an image was, until its target is put there.
TARGET = "\x02"

_INLINE = "a|b|code|del|em|i|kbd|s|span|strike|strong|sub|sup"
_BLOCK = "p|pre|li|ol|ul|dl|dd|dt|blockquote|br|hr|h1|h2|h3|h4|h5|h6|img|div|table|thead|tbody|tr|td|th"
ALLOWED_TAGS = frozenset(f"{_INLINE}|{_BLOCK}".split("|"))

_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_TAG_END = rf"(?:>|(?:\s++[\w-]++={_VALUE})*+\s*+/?>)"
_STRAY = re.compile(rf"<(?!/?(?:{_BLOCK}|{_INLINE}){_TAG_END})")
_BLOCK_TAG, _INLINE_TAG = (re.compile(rf"</?+(?:{names}){_TAG_END}") for names in (_BLOCK, _INLINE))
_BARE_BLOCK_TAG = re.compile(rf"</?+(?:{_BLOCK})>")
_ANCHOR_OR_IMAGE = re.compile(
    rf"<(?:a(?:\s++(?!href)[\w-]++={_VALUE})*+\s++href=({_VALUE}){_TAG_END}((?:[^<]++|<(?!/?a\b))*+)"
    r"(?:</a>)?"
    rf"|img({_TAG_END}))"
)
_ATTRIBUTE = re.compile(rf"\s([\w-]++)=({_VALUE})")
# What the editor writes when the author describes nothing.
_DEFAULT_ALTS = (
    *("enter image description here", "alt text", "introducir la descripción de la imagen aquí"),
    *("inserir a descrição da imagem aqui", "введите сюда описание изображения", "画像の説明をここに入力"),
)
_DECODED_CODE = re.compile(r"(<code\b[^<>]*+>[^<]*+)(<(?!/code>).*?)(?=</code>|\Z)", re.DOTALL)
_CODE_BLOCK = re.compile(r"<pre\b[^<>]*+>((?:[^<]++|<(?!/?pre\b))*+)</pre>")
_INLINE_CODE = re.compile(r"<code>(?<!<pre><code>)([^<]*+)")
_DOTTED_NAME = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)++")
_COMMON_ENTITIES = {"quot": '"', "lt": "<", "gt": ">", "#39": "'"}
_COMMON_ENTITY = re.compile(f"&({'|'.join(_COMMON_ENTITIES)});")
_HUGE_NUMBER = re.compile(r"&#(?=\d{9})")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+(?=#?\w{2,8};)")


class Target(msgspec.Struct, frozen=True, gc=False):
    address: str
    label: str | None  # None for an image, whose address is kept out of the text: it only dates the post


class Body(msgspec.Struct, frozen=True, gc=False):
    outline: str  # the prose and then any code blocks, with a TARGET for each of the targets
    targets: list[Target]

    @property
    def text(self) -> str:
        """The outline with each link's target after its label."""
        shown = ("" if target.label is None else target.address for target in self.targets)
        return re.sub(TARGET, lambda _: next(shown), self.outline).strip()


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
    html = without_marks(html)
    if "</code>" in html:
        html = _escape_code(html)
    if "</pre>" in html:
        pieces = _CODE_BLOCK.split(html)
        html = "\n".join([*pieces[::2], CODE_FOLLOWS, *pieces[1::2]])
    targets: list[Target] = []
    return Body(_decoded(_as_text(html, targets)), targets)


def names_in_code(html: str) -> set[str]:
    """The dotted names that a body sets as inline code, which is otherwise read as prose.

    >>> names_in_code("<p>Call <code>logger.info(1)</code>, as on pills.info</p>")
    {'logger.info'}
    """
    return set(_DOTTED_NAME.findall(" ".join(_INLINE_CODE.findall(html))))


def _as_text(html: str, targets: list[Target]) -> str:
    """Take the tags out, and add what they point at to `targets`."""
    # Most tags are plain blocks, and with those gone many posts need no other pass.
    html = _BARE_BLOCK_TAG.sub("\n", html)
    if "<" not in html:
        return html
    pieces = _ANCHOR_OR_IMAGE.split(html)
    for at in range(1, len(pieces), 4):
        address, inner, image = pieces[at : at + 3]
        if image is not None:
            attributes = dict(_ATTRIBUTE.findall(image))
            targets.append(Target(_address(attributes.get("src", "")), None))
            alt = attributes.get("alt", "").strip("\"' ")
            pieces[at : at + 3] = "\n", "" if alt in _DEFAULT_ALTS else alt, f"{TARGET}\n"
            continue
        label = inner
        if "<" in inner:
            inner = _as_text(inner, targets)
            label = inner.replace(TARGET, "")
        address, label = _address(address), _decoded(label).strip()
        targets.append(Target(address, label))
        said_twice = label == address and TARGET not in inner
        pieces[at : at + 3] = ("", "", f"{TARGET} ") if said_twice else ("", inner, f" {TARGET} ")
    html = "".join(pieces)
    if "<" in html:
        html = _INLINE_TAG.sub("", html)
    return _BLOCK_TAG.sub("\n", html) if "<" in html else html


def without_marks(text: str) -> str:
    """The text without the characters that have a meaning here, which an author could otherwise forge."""
    return (
        text.replace(TARGET, "").replace(CODE_FOLLOWS, " ")
        if TARGET in text or CODE_FOLLOWS in text
        else text
    )


def _address(value: str) -> str:
    address = _decoded(value.strip("\"' \t\n"))
    return f"https:{address}" if address.startswith("//") else address


def _escape_code(html: str) -> str:
    return _DECODED_CODE.sub(lambda code: code[1] + code[2].replace("<", "&lt;"), html)


def _decoded(text: str) -> str:
    if "&" not in text:
        return text
    pieces = _COMMON_ENTITY.split(text)
    pieces[1::2] = map(_COMMON_ENTITIES.__getitem__, pieces[1::2])
    text = "".join(pieces)
    if "&" not in text:
        return text
    text = _ESCAPED_AGAIN.sub("&", text)
    # Python refuses to read a number of thousands of digits.
    return unescape(_HUGE_NUMBER.sub("&amp;#", text))
