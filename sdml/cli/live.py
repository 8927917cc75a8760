"""Commands that run the daemon and look after it."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sdml.cli.context import App
from sdml.text.printable import printable

if TYPE_CHECKING:
    from sdml.live.daemon import Daemon
    from sdml.live.jobs import Timing
    from sdml.post import Post
    from sdml.settings import Settings
    from sdml.store.database import Storage

# Short, so that the daemon soon says that its database is locked. It then keeps trying.
DAEMON_LOCK_WAIT = 3
JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")


@contextmanager
def _serving(
    settings: "Settings", storage: "Storage", config: Path | None, timing: "Timing"
) -> Iterator["Daemon"]:
    """The daemon and its page, until the block ends."""
    import structlog

    from sdml.live.daemon import Daemon
    from sdml.logs import configure_logs
    from sdml.review.service import review_service
    from sdml.store.current import CurrentModel

    configure_logs(settings)
    log, model = structlog.get_logger(), CurrentModel(storage, settings.model)
    with (
        Daemon(settings, storage, model, config=config, timing=timing) as daemon,
        review_service(settings, storage, model, daemon.reporter.mounts()) as url,
    ):
        log.info("ready", page=url)
        yield daemon
    log.info("stopped")


def _until_stopped() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)


@click.command()
@click.pass_obj
def run(app: App) -> None:
    """Watch the network and flag spam as it is posted.

    Also serves the review page, /healthz and /metrics on web.listen. Ctrl-C or SIGTERM stops it.

    \b
    Examples:
      sdml run
      SDML_STACKEXCHANGE_KEY=... sdml --config /etc/sdml/config.toml run
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from sdml.live.jobs import Timing
        from sdml.store.database import Storage

        app.storage = Storage(app.settings.database, DAEMON_LOCK_WAIT)
        with _serving(app.settings, app.storage, app.config_path, Timing()):
            _until_stopped()


@click.command()
@click.option("--posts", metavar="FILE", help="Play these posts, from any file that 'score' reads.")
@click.option("--once", is_flag=True, help="When all is played and checked, print the flags and stop.")
@click.option("--json", "as_json", is_flag=True, help="As --once, with the flags as 'flags --json' has them.")
@click.option(
    "--rate",
    type=click.FloatRange(0.01),
    metavar="N",
    help="Posts a second. By default 1.5, or 1,000 with --posts or --once.",
)
@click.option("--listen", metavar="HOST:PORT", help="The page's address, in place of web.listen.")
@click.pass_obj
def demo(
    app: App, posts: str | None, once: bool, as_json: bool, rate: float | None, listen: str | None
) -> None:
    """Try sdml on invented posts, with no network and no key.

    The real daemon and page run against a stand-in Stack Exchange on loopback, in a throwaway database.
    They score with your model, if you have built one, but not with your verdicts and lists.

    \b
    Examples:
      sdml demo
      sdml demo --posts posts.jsonl.gz --json > flags.jsonl
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    import structlog
    from msgspec.structs import replace

    from sdml.demo import player
    from sdml.review import listing
    from sdml.review.filters import read_filter

    once = once or as_json
    script = player.playable(_read(posts)) if posts else player.invented()
    try:
        web = replace(app.settings.web, listen=listen or ("127.0.0.1:0" if once else app.settings.web.listen))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    with (
        suppress(*() if once else [KeyboardInterrupt]),
        player.stage(app.settings, app.storage, web) as (stand_in, settings, storage),
        _serving(settings, storage, None, player.TIMING) as daemon,
    ):
        player.play(script, stand_in, daemon.health, rate or (1000 if posts or once else 1.5))
        structlog.get_logger().info("all played", posts=len(script.posts))
        if not once:
            return _until_stopped()
        write = listing.writer("json" if as_json else "text", sys.stdout)
        for item in listing.stored(storage.state, read_filter(("spam",)), -1):
            write(item)
    return None


def _read(path: str) -> Iterator["Post"]:
    from sdml.sources.files import Skipped, read_posts

    for post in read_posts(path):
        if isinstance(post, Skipped):
            click.echo(printable(f"Skipped {post}"), err=True)
        else:
            yield post


@click.command()
@JSON_OPTION
@click.pass_obj
def status(app: App, as_json: bool) -> None:
    """Show the daemon, quota, queue, corpus and model at a glance.

    \b
    Examples:
      sdml status
      sdml status --json | jq .feed_age
    """
    import msgspec

    from sdml.live.status import in_words, overview

    state = overview(app.settings, app.storage)
    if as_json:
        click.echo(msgspec.json.encode(state))
        return
    for name, text in in_words(state, starter=app.settings.model.starter):
        click.echo(
            click.style(f"{name:11}", bold=True, fg="red" if name == "Problem" else None) + printable(text)
        )


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@click.pass_obj
def backup(app: App, folder: Path | None) -> None:
    """Copy the three database files into a new folder, even while the daemon runs.

    By default the folder is backups/DATE-TIME beside the database. To restore, stop the daemon, remove
    the database files with their -wal and -shm files, and put the copies in their place.

    \b
    Examples:
      sdml backup
      sdml backup /mnt/backups/sdml-$(date +%F)
    """
    from sdml.store.backup import back_up

    usual = app.settings.database.parent / "backups" / time.strftime("%Y-%m-%d-%H%M%S")
    for copy in back_up(app.storage, folder or usual):
        click.echo(copy)


@click.command()
@click.option(
    "--wait",
    type=click.FloatRange(1, 3600),
    default=60,
    metavar="SECONDS",
    help="How long to wait for an event from the feed.",
    show_default=True,
)
@JSON_OPTION
@click.pass_obj
def doctor(app: App, wait: float, as_json: bool) -> None:
    """Check the settings, the database, the model, both keys and each service's replies.

    It says what to fix, and exits with 1 if a check fails. It spends one or two API requests.
    """
    import json

    from sdml.live.doctor import Doctor

    failed = []
    for finding in Doctor(app.config_path, app.settings, app.storage, wait).findings():
        colour = {"ok": "green", "warning": "yellow", "failed": "red"}[finding.result]
        line = (
            f"{click.style(f'{finding.result:8}', fg=colour)}{finding.check:10} {printable(finding.detail)}"
        )
        click.echo(json.dumps(finding._asdict()) if as_json else line)
        failed += [finding.check] * (finding.result == "failed")
    if failed:
        raise click.ClickException(f"These checks failed: {', '.join(failed)}.")


COMMANDS: list[click.Command] = [run, demo, status, backup, doctor]
