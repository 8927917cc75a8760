"""Commands that run the daemon and look after it."""

import signal
import time
from contextlib import suppress
from pathlib import Path
lazy import json

import click
lazy import msgspec

from sdml.cli.context import App
from sdml.cli.demo import demo
from sdml.cli.serving import serving, until_stopped
from sdml.text.printable import printable
lazy from sdml.live.monitor.doctor import Doctor
lazy from sdml.live.monitor.status import in_words, overview
lazy from sdml.live.schedule.jobs import Timing
lazy from sdml.store.backup import back_up
lazy from sdml.store.database import Database

# Short, so that the daemon soon says that its database is locked. It then keeps trying.
DAEMON_LOCK_WAIT = 3
JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")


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
        app.storage.state = Database(app.settings.database, "state", DAEMON_LOCK_WAIT)
        with serving(app.settings, app.storage, app.config_path, Timing()):
            until_stopped()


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

    Each copy is checked, and a damaged database fails the backup. By default the folder is
    backups/DATE-TIME beside the database. To restore, stop the daemon, remove the database files with
    their -wal and -shm files, and put the copies in their place.

    \b
    Examples:
      sdml backup
      sdml backup /mnt/backups/sdml-$(date +%F)
    """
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
