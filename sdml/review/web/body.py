"""A spammer's HTML, made inert and marked with its evidence. Pure."""

from html.parser import HTMLParser

import nh3
from markupsafe import Markup

from sdml.review.evidence import Highlighter
from sdml.text.folding import fold
from sdml.text.markup import ALLOWED_TAGS, safe_markup

# Stack Exchange allows 30,000 characters of Markdown, which markup can make a few times longer.
MOST_SHOWN = 100_000
STRONG_WEIGHT = 1.0
_SANITISER = nh3.Cleaner(
    tags=set(ALLOWED_TAGS) - {"span"},
    attributes={"a": {"href"}, "img": {"src", "alt"}, "*": set()},
    link_rel=None,
)


def marked(text: str, highlighter: Highlighter) -> Markup:
    """Plain text as HTML, with each clue in a <mark>."""
    mark = Markup('<mark class="{} {}" title="{:+.1f}">{}</mark>')
    return Markup().join(
        mark.format(
            "for" if weight > 0 else "against", "strong" * (abs(weight) >= STRONG_WEIGHT), weight, part
        )
        if weight
        else part
        for part, weight in highlighter.passages(text)
    )


def inert_body(html: str, highlighter: Highlighter) -> Markup:
    """The body with no link, image or attribute left. Where each link and image points is written out."""
    writer = _Writer(highlighter)
    writer.feed(_SANITISER.clean(safe_markup(html[:MOST_SHOWN])))
    writer.close()
    cut = Markup("<p class=quiet>The rest is too long to show.</p>") if len(html) > MOST_SHOWN else ""
    return Markup().join(writer.parts) + cut


class _Writer(HTMLParser):
    """Rewrites sanitised HTML as a stream, so that no depth of nesting can exhaust the stack."""

    def __init__(self, highlighter: Highlighter) -> None:
        super().__init__()
        self.parts: list[Markup] = []
        self._highlighter = highlighter
        self._target = self._label = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == "img":
            self._label += "image"
            self._note("image", f"{values.get('alt', '')} {values.get('src', '')}".strip())
        elif tag == "a":
            self._target, self._label = values.get("href", ""), ""
            self.parts.append(Markup("<u>"))
        else:
            self.parts.append(Markup("<{}>").format(tag))

    def handle_endtag(self, tag: str) -> None:
        self.parts.append(Markup("</{}>").format("u" if tag == "a" else tag))
        if tag == "a" and self._target and self._target != self._label.strip():
            visible = sum(map(str.isalnum, fold(self._label))) > 1
            self._note("link" if visible else "hidden link", self._target)

    def handle_data(self, data: str) -> None:
        self._label += data
        self.parts.append(marked(data.expandtabs(4), self._highlighter))

    def _note(self, kind: str, target: str) -> None:
        note = Markup('<span class="target {}"><b>{}</b> {}</span>')
        self.parts.append(note.format(kind.replace(" ", "-"), kind, marked(target, self._highlighter)))
