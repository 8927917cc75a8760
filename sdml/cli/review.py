"""Commands for reviewing flags."""

import signal
import sys
from contextlib import suppress
from typing import Any

import click
lazy import structlog

from sdml.cli import lists
from sdml.cli.context import App
from sdml.cli.serving import until_stopped
lazy from sdml.logs import configure_logs
lazy from sdml.pipeline.upgrade import current_model
lazy from sdml.review import listing
lazy from sdml.review.charcoal.keys import CharcoalKeys
lazy from sdml.review.desk import Desk
lazy from sdml.review.filters import read_filter, waiting
lazy from sdml.review.lists.keys import ListKeys
lazy from sdml.review.operators.terminal import at_terminal
lazy from sdml.review.service import review_service
lazy from sdml.review.terminal import loop
lazy from sdml.review.terminal.session import Session
lazy from sdml.review.wording import heading
lazy from sdml.store.state.review.decisions import LABEL_WORDS, describe
lazy from sdml.text.printable import printable

FOLLOW_BACKLOG = 10


def _desk(app: App) -> Desk:
    return Desk(app.settings, app.storage, current_model(app.storage, app.settings.model))


def _needs_metasmoke(app: App, unreported: bool) -> None:
    if unreported and not app.settings.metasmoke.key:
        raise click.UsageError("Only metasmoke knows what SmokeDetector reported. Set metasmoke.key.")


@click.command()
@click.option("--site", default="", metavar="HOST", help="Only this site's posts.")
@click.option(
    "--only",
    type=click.Choice(["flags", "unsure", "unreported", "settled"]),
    help="A part of the queue. 'unreported' is the flags still up that SmokeDetector missed, "
    "and 'settled' is what Charcoal's feedback has decided.",
)
@click.option("--who", metavar="NAME", help="Whose labels they are. By default, your account's name.")
@click.pass_obj
def review(app: App, site: str, only: str | None, who: str | None) -> None:
    """Decide flags and unsure posts in the terminal.

    The keys are the page's: s spam, h not spam, o other, x skip, u undo, j next, k previous; q quits.

    \b
    Examples:
      sdml review
      sdml review --site superuser.com --only flags
    """
    _needs_metasmoke(app, only == "unreported")
    desk, identity = _desk(app), at_terminal(app.storage.state, who)
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())  # a log line would garble the screen
    with CharcoalKeys(desk, identity) as charcoal:
        session = Session(desk, waiting(only or "", site), identity, live=sys.stdin.isatty())
        loop.review(session, [ListKeys(app.storage, identity.name), charcoal])


@click.command()
@click.pass_obj
def web(app: App) -> None:
    """Serve the review page without the daemon.

    It listens on web.listen, 127.0.0.1:8790 by default. Only the daemon sends alerts.
    """
    configure_logs(app.settings)
    model = _desk(app).model
    model.get()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        review_service(app.settings, app.storage, model, {}, problems=None) as url,
    ):
        click.echo(f"The review page is at {url} (Ctrl-C stops it).", err=True)
        until_stopped()


@click.command()
@click.argument("link")
@click.argument(
    "choice",
    metavar="{spam|ham|other|none}",
    type=click.Choice(["spam", "ham", "other", "none"], case_sensitive=False),
)
@click.option("--who", metavar="NAME", help="Whose label it is. By default, your account's name.")
@click.option("--refetch", is_flag=True, help="Judge the text now on the site, not the one that sdml stored.")
@click.option("--if-undecided", is_flag=True, help="Fail, rather than replace someone else's label.")
@click.pass_obj
def label(app: App, link: str, choice: Any, who: str | None, refetch: bool, if_undecided: bool) -> None:
    """Label a post, fetching it if it was never seen.

    sdml learns from 'spam' and 'ham' at once. 'other' is for vandalism or a non-answer, and teaches
    nothing. 'none' takes a label back. If it replaces someone else's label, it says whose.

    \b
    Examples:
      sdml label https://superuser.com/questions/123/a-title spam
      sdml label superuser.com/a/456 ham
    """
    desk, identity = _desk(app), at_terminal(app.storage.state, who)
    judgement = None if choice == "none" else choice
    item, failure = desk.look_up(link, afresh=refetch)
    if failure and refetch:
        raise failure
    done = desk.label(
        item.post, judgement, who=identity.name, trusted=identity.verified, override=not if_undecided
    )
    outcome = f"{'Marked' if done.changed else 'Already'} {LABEL_WORDS[judgement]}"
    click.echo(printable(f"{outcome}: {item.post.link} {heading(item.post)}"))
    if done.earlier and done.earlier.who != identity.name:
        replaced = ", and yours replaces that label" * done.changed
        click.echo(printable(f"{describe(done.earlier)}{replaced}."))


@click.command()
@click.option("--json", "style", flag_value="json", help="One JSON object a line.")
@click.option("--csv", "style", flag_value="csv", help="CSV that is safe to open in a spreadsheet.")
@click.option(
    "--follow", "-f", is_flag=True, help="Print the last few, oldest first, then new ones as they come."
)
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), metavar="N", help="At most N, the newest.")
@click.option("--unsure", is_flag=True, help="Also unsure posts.")
@click.option("--withdrawn", is_flag=True, help="Also flags that the full post or an edit withdrew.")
@click.option("--missed", is_flag=True, help="Also posts that you labelled spam and sdml did not flag.")
@click.option("--label", type=click.Choice(["spam", "ham", "other", "none"]), help="Only with this label.")
@click.option("--site", metavar="HOST", help="Only this site's.")
@click.option("--since", metavar="WHEN", help="From a date or time (UTC), or an age such as 30m, 2h or 7d.")
@click.option("--until", metavar="WHEN", help="Up to such a moment. A date includes its day.")
@click.option("--text", metavar="WORDS", help="Only with these words in the title, body or author's name.")
@click.option("--domain", metavar="DOMAIN", help="Only those that link to or name this domain.")
@click.option("--unreported", is_flag=True, help="Only those still up that SmokeDetector missed.")
@click.pass_obj
def flags(app: App, /, style: str | None, follow: bool, limit: int | None, **options: Any) -> None:
    """List flags, newest first.

    \b
    Examples:
      sdml flags --site superuser.com --since 2h
      sdml flags --follow --json
      sdml flags --missed --label spam --csv > spam.csv
    """
    _needs_metasmoke(app, options["unreported"])
    standings = ("spam", *(name for name in ("unsure", "withdrawn", "missed") if options.pop(name)))
    wanted = read_filter(standings, **{name: value for name, value in options.items() if value})
    if limit is None:
        limit = FOLLOW_BACKLOG if follow else -1
    write, item = listing.writer(style or "text", sys.stdout), None
    try:
        for item in (listing.followed if follow else listing.stored)(app.storage.state, wanted, limit):
            write(item)
            if follow:
                sys.stdout.flush()
    except KeyboardInterrupt:
        if not follow:
            raise
    if item is None and not (style or follow):
        click.echo("No flags match. 'sdml run' finds them, and 'sdml demo' shows how.", err=True)


COMMANDS: list[click.Command] = [flags, review, web, label, *lists.COMMANDS]
