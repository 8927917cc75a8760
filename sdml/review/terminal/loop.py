"""Reading keys and repainting."""

import sys
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

import click
from rich.console import Console
from rich.control import Control
from rich.screen import Screen

from sdml.review.chores import repeating
from sdml.review.terminal.screen import draw
from sdml.review.terminal.session import Session
from sdml.review.wording import report_command

REFRESH_SECONDS = 2
MOST_KEYS_AT_ONCE = 4


def review(session: Session) -> None:
    """Run until 'q' or the end of input. Away from a terminal, keys come from stdin and screens follow on."""
    console = Console(highlight=False)
    turn = threading.Lock()
    page = 0
    actions = _actions(session, console)

    def paint() -> None:
        screen = draw(console, session, page)
        if console.is_alt_screen:
            # While it waits for a key the terminal is raw, and needs the carriage returns that this adds.
            console.print(Control.home(), Screen(screen, application_mode=True), end="")
        else:
            console.print(screen)

    def refresh(_now: float) -> None:
        with turn:
            session.refresh()
            paint()

    with ExitStack() as running:
        if console.is_terminal:
            running.enter_context(console.screen())
            running.enter_context(repeating("review", refresh, REFRESH_SECONDS))
        else:
            paint()
        for key in _keys():
            if key == "q":
                break
            if key in actions:
                with turn:
                    session.message, page = "", page + 1 if key == " " else 0
                    actions[key]()
                    paint()


def _actions(session: Session, console: Console) -> dict[str, Callable[[], object]]:
    def copy() -> None:
        if session.open:
            command = report_command(session.open[1].post)
            session.message = command
            if console.is_terminal:
                # OSC 52 sets the clipboard, also over SSH. A terminal without it still shows the command.
                console.file.write(f"\x1b]52;c;{b64encode(command.encode()).decode()}\a")

    return {
        "s": partial(session.decide, "spam"),
        "h": partial(session.decide, "ham"),
        "o": partial(session.decide, "other"),
        "x": session.skip,
        "u": session.undo,
        "j": partial(session.move, 1),
        "k": partial(session.move, -1),
        "g": partial(session.move, -sys.maxsize),
        "r": session.reload,
        "m": session.next_member,
        "t": session.tick,
        "c": copy,
        "v": lambda: session.open and click.launch(session.open[1].post.link or ""),
        " ": lambda: None,
    }


def _keys() -> Iterator[str]:
    with suppress(KeyboardInterrupt, EOFError):
        while burst := click.getchar() if sys.stdin.isatty() else sys.stdin.read(1):
            # The letters in a paste or in a function key's escape sequence are no verdicts.
            if len(burst) <= MOST_KEYS_AT_ONCE and "\x1b" not in burst:
                yield from burst.lower()
