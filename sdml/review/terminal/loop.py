"""Reading keys and repainting."""

import sys
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Protocol

import click
from rich.console import Console
from rich.control import Control
from rich.screen import Screen

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.terminal.screen import draw
from sdml.review.terminal.session import Session
from sdml.review.wording import report_command
from sdml.workers import Worker, running

REFRESH_SECONDS = 2
MOST_KEYS_AT_ONCE = 4
# A terminal tells the letter and not the key, so the Russian layout's letters stand for those in their place.
_LATIN = str.maketrans("йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm")


class ExtraKeys(Protocol):
    """Keys that another part of sdml adds to the queue's."""

    @property
    def help(self) -> str:
        """Such as "p report,f flag"."""

    def press(self, key: str, post: Post | None) -> str | None:
        """Offered every key first, with the post on screen. A message to show means that it took the key."""

    def status(self) -> str:
        """A line to keep on screen, if any."""


def review(session: Session, extras: Sequence[ExtraKeys] = ()) -> None:
    """Run until 'q' or the end of input. Away from a terminal, keys come from stdin and screens follow on."""
    console = Console(highlight=False)
    turn = threading.Lock()
    page = 0
    actions = _actions(session, console)

    def paint() -> None:
        screen = draw(
            console, session, page, [each.help for each in extras], [each.status() for each in extras]
        )
        if console.is_alt_screen:
            # While it waits for a key the terminal is raw, and needs the carriage returns that this adds.
            console.print(Control.home(), Screen(screen, application_mode=True), end="")
        else:
            console.print(screen)

    def refresh() -> None:
        with turn:
            session.refresh()
            paint()

    def press(key: str) -> bool:
        """Whether to go on."""
        nonlocal page
        for each in extras:
            if (message := each.press(key, session.open.item.post if session.open else None)) is not None:
                session.message = message
                return True
        if key in actions:
            session.message, page = "", page + 1 if key == " " else 0
            actions[key]()
        return key != "q"

    with ExitStack() as stack:
        stack.callback(session.leave)
        if console.is_terminal:
            stack.enter_context(console.screen())
            stack.enter_context(running([Worker("review", refresh, REFRESH_SECONDS)]))
        with turn:
            paint()
        for key in _keys():
            with turn:
                try:
                    if not press(key):
                        break
                except SdmlError as error:
                    if not console.is_terminal:
                        raise
                    session.message = str(error)
                if key != "\n":
                    paint()


def _actions(session: Session, console: Console) -> dict[str, Callable[[], object]]:
    def copy() -> None:
        if session.open:
            command = report_command(session.open.item.post)
            session.message = command
            if console.is_terminal:
                # OSC 52 sets the clipboard, also over SSH. A terminal without it still shows the command.
                console.file.write(f"\x1b]52;c;{b64encode(command.encode()).decode()}\a")

    return {
        "s": partial(session.decide, "spam"),
        "h": partial(session.decide, "ham"),
        "o": partial(session.decide, "other"),
        "w": session.overrule,
        "x": session.skip,
        "u": session.undo,
        "j": partial(session.move, 1),
        "k": partial(session.move, -1),
        "g": partial(session.move, -sys.maxsize),
        "r": session.reload,
        "m": session.next_member,
        "t": session.tick,
        "c": copy,
        "v": lambda: session.open and click.launch(session.open.item.post.link or ""),
        " ": lambda: None,
    }


def _keys() -> Iterator[str]:
    with suppress(KeyboardInterrupt, EOFError):
        while burst := click.getchar() if sys.stdin.isatty() else sys.stdin.read(1):
            # The letters in a paste or in a function key's escape sequence are no labels.
            if len(burst) <= MOST_KEYS_AT_ONCE and "\x1b" not in burst:
                yield from burst.lower().translate(_LATIN)
