"""The commands that train, judge and use the model."""

from pathlib import Path

import click
lazy import msgspec

from sdml.cli.context import App
from sdml.errors import SdmlError
lazy from sdml.pipeline import analyze as counting
lazy from sdml.pipeline import prepare as building
lazy from sdml.pipeline.analyze import training_lock
lazy from sdml.pipeline.evaluate import evaluate_corpus
lazy from sdml.pipeline.evaluation_report import print_report, write_report
lazy from sdml.pipeline.fetching.all_sources import fetch_all
lazy from sdml.store.models import prepared as stored

force_option = click.option(
    "--force",
    is_flag=True,
    help="Build and activate a model even if it is clearly worse, or another is pinned.",
)


@click.command()
@click.pass_obj
def analyze(app: App) -> None:
    """Count the tokens of the corpus's posts. Only what has changed since the last run is read."""
    with training_lock(app.storage):
        result, read = counting.analyze(app.storage)
    click.echo(f"Read {read:,} posts. The counts hold {result.spam:,} spam and {result.ham:,} ham.")


@click.command()
@force_option
@click.pass_obj
def prepare(app: App, force: bool) -> None:
    """Build the likelihood tables, fit their weights and activate the model.

    A running daemon takes the new model up by itself. One that is clearly worse than the current one, on the
    same held-out posts, is not activated.
    """
    with training_lock(app.storage):
        record = building.prepare(app.storage, app.settings.model, force=force)
    if record is None:
        click.echo("Nothing has changed since the newest model was built, so there is no new one.")
    elif record.active:
        click.echo(f"Activated {record}")
    else:
        click.echo(
            f"Built {record}\nIt is not active, since an earlier model is pinned. "
            "'sdml models --release' activates it."
        )


@click.command()
@force_option
@click.pass_context
def refresh(ctx: click.Context, force: bool) -> None:
    """Fetch, analyze and prepare.

    If a fetch fails, the model is still built from what is stored, and the exit status is 1.
    """
    app: App = ctx.obj
    failures = []
    try:
        fetch_all(app.settings, app.storage, click.echo)
    except SdmlError as error:
        failures.append(str(error))
    try:
        ctx.invoke(analyze)
        ctx.invoke(prepare, force=force)
    except SdmlError as error:
        failures.append(str(error))
    if failures:
        raise SdmlError("\n".join(failures))


@click.command()
@click.option("--rollback", is_flag=True, help="Activate the model before the active one.")
@click.option("--activate", "number", type=click.IntRange(1, 2**31), metavar="N", help="Activate model N.")
@click.option("--release", is_flag=True, help="Unpin, and activate the newest model.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a model.")
@click.pass_obj
def models(app: App, rollback: bool, number: int | None, release: bool, as_json: bool) -> None:
    """List the stored models, newest first, or go back to an earlier one.

    Going back pins that model: refreshes still build newer ones, but activate none until you release it.

    \b
    Examples:
      sdml models
      sdml models --rollback
    """
    if rollback + bool(number) + release > 1:
        raise click.UsageError("Give only one of --rollback, --activate and --release.")
    settings = app.settings.model
    if rollback or number or release:
        with app.storage.models.write() as connection:
            if not release:
                stored.activate(connection, number or stored.before_active(connection, settings), settings)
            elif newest := stored.newest_suitable(connection, settings):
                stored.activate(connection, newest.id, settings)
            else:
                stored.release(connection)
    with app.storage.models.read() as connection:
        records = stored.records(connection)
    for record in records:
        note = "\n  It is pinned until 'sdml models --release'." * record.pinned
        if reason := stored.why_unsuitable(record, settings):
            note += f"\n  It {reason}, and cannot be used."
        click.echo(
            msgspec.json.encode(record) if as_json else f"{'*' if record.active else ' '} {record}{note}"
        )
    if not records:
        click.echo("No model has been prepared yet. 'sdml refresh' builds one.", err=True)


@click.command()
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with plots.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as a JSON object.")
@click.pass_obj
def evaluate(app: App, report: Path | None, as_json: bool) -> None:
    """Train on the earlier part of your corpus, test on the latest fifth, and compare with plain baselines.

    Copies, threads and campaigns stay on one side of the split. The active model is not changed.

    \b
    Example:
      sdml evaluate --report report.html
    """
    found, curves = evaluate_corpus(app.storage, app.settings.model)
    if as_json:
        click.echo(msgspec.json.encode(found))
    else:
        print_report(found)
    if report:
        write_report(found, curves, report)


COMMANDS: list[click.Command] = [analyze, prepare, refresh, models, evaluate]
