"""Drawing a session. Post text goes in only as `Text`, made printable, so it is never read as markup."""

import re
import time
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.segment import SegmentLines
from rich.table import Table
from rich.text import Text

from sdml.clock import duration
from sdml.model.score import Score
from sdml.review.desk import Wave
from sdml.review.evidence import Highlighter, for_and_against
from sdml.review.terminal.session import Session
from sdml.review.wording import badges, byline, excerpt, heading, percent, posted_at, waiting_total
from sdml.store.state.posts.search import ScannedPost
from sdml.text.markup import read_body
from sdml.text.printable import printable

COLOURS = {"spam": "red", "unsure": "yellow", "warn": "yellow", "ham": "green"}
KEYS = (
    "s spam,h not spam,o other,x skip,u undo,j next,k previous,q quit",
    "m next member,t tick,c copy !!/report,v view on site,space read on",
)


def draw(
    console: Console, session: Session, page: int, more_keys: Sequence[str], notes: Sequence[str]
) -> RenderableType:
    """The whole screen. A body too long for it is cut into pages, and `page` counts round them."""
    top: list[RenderableType] = [
        Rule(f"sdml review: {waiting_total(session.view.total)} waiting", style="dim")
    ]
    bottom: list[RenderableType] = [
        Rule(style="dim"),
        *(Text(printable(line), "bold") for line in (session.message, *notes) if line),
        *map(_keys, filter(None, (*KEYS, ",".join(filter(None, more_keys))))),
    ]
    if not session.open:
        return Group(
            *top, Text("\nNothing is waiting. New flags appear here while 'sdml run' runs.\n"), *bottom
        )
    wave, item, score = session.open
    if news := _news(session, wave):
        top.append(_line((printable(news), "yellow")))
    roomy = console.height >= 36
    highlighter = Highlighter(score.clues)
    if len(wave.members) > 1:
        top += [*_members(session, wave, item, most=8 if roomy else 3), Rule(style="dim")]
    top += [_title(item, score, highlighter), _facts(item), Text(item.post.link or "", "blue"), Text()]
    bottom = [Text(), _clues(score, most=8 if roomy else 3), *bottom]

    text = re.sub(r"\n\s*\n", "\n\n", read_body(item.post.body or "").text)
    lines = console.render_lines(_marked(text, highlighter), pad=False)
    room = max(console.height - len(console.render_lines(Group(*top, *bottom))), 2)
    if console.is_terminal and len(lines) > room:
        starts = range(0, len(lines), room - 1)
        page %= len(starts)
        lines = lines[starts[page] :][: room - 1]
        bottom.insert(0, Text(f"(page {page + 1} of {len(starts)}: space reads on)", "dim"))
    return Group(*top, SegmentLines(lines, new_lines=True), *bottom)


def _news(session: Session, wave: Wave) -> str:
    if any(item.post.key in wave.keys for item in session.view.gone):
        return session.view.news
    colleague = session.view.reader_of(wave)
    return f"{colleague} has this open" if colleague else ""


def _line(*parts: str | tuple[str, str] | Text) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _keys(keys: str) -> Text:
    pairs = (key.partition(" ") for key in keys.split(","))
    return Text("  ").join(Text.assemble((key, "bold cyan"), " ", (words, "dim")) for key, _, words in pairs)


def _members(session: Session, wave: Wave, shown: ScannedPost, most: int) -> list[Text]:
    start = max(wave.members.index(shown) - most + 1, 0)
    ticked = sum(session.is_ticked(wave, item) for item in wave.members)
    lines = [_line((f"Wave, {ticked} ticked: {wave.summary}, {printable(wave.reason)}", "bold"))]
    for item in wave.members[start : start + most]:
        box = f"{'>' if item is shown else ' '} [{'x' if session.is_ticked(wave, item) else ' '}] "
        caution = "" if wave.starts_ticked(item) else "(established author) "
        words = f"Answer: {excerpt(item.post)}" if item.post.kind == "answer" else heading(item.post)
        lines.append(_line(box, (caution, "yellow"), (f"{item.post.site} ", "dim"), printable(words)))
    return lines


def _title(item: ScannedPost, score: Score, highlighter: Highlighter) -> Text:
    chance = (f" {percent(score.p_spam)} {score.verdict} ", f"reverse {COLOURS[score.verdict]}")
    title = printable(heading(item.post))
    return Text.assemble(
        chance, " ", _marked(title, highlighter) if item.post.own_title else title, style="bold"
    )


def _facts(item: ScannedPost) -> Text:
    post = item.post
    plain = (post.site or "", printable(byline(post)), f"{duration(time.time() - posted_at(item))} ago")
    toned = (Text(words, COLOURS.get(tone, "")) for tone, words in badges(item))
    return Text(" · ").join([*map(Text, plain), *toned])


def _marked(text: str, highlighter: Highlighter) -> Text:
    passages = highlighter.passages(text)
    return Text.assemble(
        *((part, "underline red" if w > 0 else "green" if w else "") for part, w in passages)
    )


def _clues(score: Score, most: int) -> Table:
    table = Table.grid(expand=True, padding=(0, 2))
    columns = []
    for name, colour, clues in zip(
        ("Speaks for spam", "Speaks against"),
        ("red", "green"),
        for_and_against(score.clues, most),
        strict=True,
    ):
        table.add_column(ratio=1)
        lines = (_line((f"{clue.weight:+5.1f} ", colour), printable(str(clue))) for clue in clues)
        columns.append(Group(Text(name, "bold"), *lines))
    table.add_row(*columns)
    return table
