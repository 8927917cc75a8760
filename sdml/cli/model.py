"""The commands that train, judge and use the model."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sdml.cli.context import App
from sdml.cli.options import site_option
from sdml.errors import SdmlError
from sdml.text.printable import printable

if TYPE_CHECKING:
    from sdml.post import Post


@click.command()
@click.argument("source", metavar="FILE|URL|-")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a post.")
@click.option("--explain", is_flag=True, help="Show how the clues add up to the score.")
@site_option
@click.pass_obj
def score(app: App, source: str, as_json: bool, explain: bool, site: str | None) -> None:
    """Score the posts of a file or of standard input, or one post by its link.

    It reads the same files as 'sdml import'. A record that is no usable post is named on stderr and skipped.

    \b
    Examples:
      sdml score posts.jsonl.gz --json
      sdml score https://superuser.com/questions/1234567 --explain
      echo '{"title": "Best keto pills, call now"}' | sdml score -
    """
    from sdml.pipeline.score import results
    from sdml.store.current import CurrentModel

    faults: list[str] = []
    is_link = not Path(source).exists() and re.match(r"(https?:)?//|[\w.-]+\.(com|net)/", source)
    posts = [_fetch(app, source)] if is_link else _read(source, site, faults)
    scorer = CurrentModel(app.storage, app.settings.model).get()
    for output in results(scorer, posts, as_json=as_json, explain=explain):
        click.echo(output, nl=False)
    if faults:
        raise SdmlError("\n".join(faults))


def _fetch(app: App, link: str) -> "Post":
    from sdml.sources.stackexchange.api import StackExchange
    from sdml.sources.stackexchange.links import parse_link
    from sdml.store.state.limiter import Limiter

    settings = app.settings.stackexchange
    return StackExchange(settings, Limiter(app.storage.state, settings)).post(parse_link(link))


def _read(source: str, site: str | None, faults: list[str]) -> Iterator["Post"]:
    """A fault is kept for the end, so that the posts before it still get their results."""
    from sdml.sources.files import Skipped, file_name, read_posts

    skipped = usable = False
    try:
        for item in read_posts(source, site):
            if isinstance(item, Skipped):
                skipped = True
                click.echo(printable(f"Skipped {item}"), err=True)
            else:
                usable = True
                yield item
        if skipped and not usable:
            faults.append(f"There is no post to score in {file_name(source)}.")
    except SdmlError as error:
        faults.append(str(error))


force_option = click.option("--force", is_flag=True, help="Activate the model even if it is clearly worse.")


@click.command()
@click.pass_obj
def analyze(app: App) -> None:
    """Count the tokens of the corpus's posts. Only what has changed since the last run is read."""
    from sdml.pipeline import analyze as step

    with step.training_lock(app.storage):
        result, read = step.analyze(app.storage)
    click.echo(f"Read {read:,} posts. The counts hold {result.spam:,} spam and {result.ham:,} ham.")


@click.command()
@force_option
@click.pass_obj
def prepare(app: App, force: bool) -> None:
    """Build the likelihood tables, fit their weights and activate the model.

    A running daemon takes the new model up by itself. One that is clearly worse than the current one, on the
    same held-out posts, is not activated.
    """
    from sdml.pipeline import prepare as step
    from sdml.pipeline.analyze import training_lock

    with training_lock(app.storage):
        record = step.prepare(app.storage, app.settings.model, force=force)
    click.echo(f"Activated {record}")


@click.command()
@force_option
@click.pass_context
def refresh(ctx: click.Context, force: bool) -> None:
    """Fetch, analyze and prepare.

    If a fetch fails, the model is still built from what is stored, and the exit status is 1.
    """
    from sdml.pipeline.fetch import fetch_all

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
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a model.")
@click.pass_obj
def models(app: App, rollback: bool, number: int | None, as_json: bool) -> None:
    """List the stored models, newest first, or go back to an earlier one.

    \b
    Examples:
      sdml models
      sdml models --rollback
    """
    import msgspec

    from sdml.store.models import prepared as stored

    if rollback and number:
        raise click.UsageError("Give --rollback or --activate, not both.")
    if rollback or number:
        with app.storage.models.write() as connection:
            stored.activate(connection, number or stored.before_active(connection))
    with app.storage.models.read() as connection:
        records = stored.records(connection)
    for record in records:
        click.echo(msgspec.json.encode(record) if as_json else f"{'*' if record.active else ' '} {record}")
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
    import msgspec

    from sdml.pipeline.evaluate import evaluate_corpus
    from sdml.pipeline.evaluation_report import print_report, write_report

    found, curves = evaluate_corpus(app.storage, app.settings.model)
    if as_json:
        click.echo(msgspec.json.encode(found))
    else:
        print_report(found)
    if report:
        write_report(found, curves, report)


COMMANDS: list[click.Command] = [score, analyze, prepare, refresh, models, evaluate]
