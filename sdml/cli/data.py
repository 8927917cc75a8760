"""Commands that fill the corpus and write it out."""

import sys
from datetime import UTC, datetime
from pathlib import Path
lazy import json

import click
lazy import msgspec

from sdml.cli.context import App
from sdml.cli.options import site_option
lazy from sdml.pipeline import importing, judged
lazy from sdml.pipeline.fetching.all_sources import fetch_all
lazy from sdml.pipeline.fetching.metasmoke import fetch_metasmoke
lazy from sdml.pipeline.fetching.ordinary import fetch_ordinary
lazy from sdml.pipeline.importing import Import
lazy from sdml.pipeline.tally import Tally
lazy from sdml.post import Label
lazy from sdml.sources.records.dates import DateOrder


@click.command("import")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option("--label", type=click.Choice(["spam", "ham"], False), help="For posts that have no label.")
@site_option
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 01/02/2024.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as a JSON object.")
@click.pass_obj
def import_files(
    app: App,
    files: tuple[Path, ...],
    label: Label | None,
    site: str | None,
    dates: DateOrder | None,
    as_json: bool,
) -> None:
    """Add the posts in files to the corpus.

    Reads the post format, metasmoke's dump and JSON, the data dump's Posts.xml or .7z, saved API responses,
    CSV and TSV, plain or compressed; '-' is standard input. Posts from a data dump or the API count as ham.
    If a file cannot be read to its end, nothing is imported. Then run 'sdml analyze' and 'sdml prepare'.

    \b
    Examples:
      sdml import dump_metasmoke_clean-1714557600.sql.gz
      sdml import superuser.com.7z askubuntu.com.7z
      sdml import QueryResults.csv --label ham --site superuser.com
    """
    _show(Import(label=label, site=site, dates=dates).run(files, app.storage), as_json)


@click.command()
@click.option("--labels", is_flag=True, help="Write the posts that operators judged, with who and when.")
@click.pass_obj
def export(app: App, labels: bool) -> None:
    """Write the corpus to standard output in the post format.

    \b
    Examples:
      sdml export | gzip > corpus.jsonl.gz
      sdml export --labels > labels.jsonl
    """
    (judged.export_labels if labels else importing.export)(app.storage, sys.stdout.buffer)
    sys.stdout.buffer.flush()


@click.command()
@click.argument(
    "source", required=False, metavar="[metasmoke|ordinary]", type=click.Choice(["metasmoke", "ordinary"])
)
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="For metasmoke: start from this day, as after importing a dump.",
)
@click.option(
    "--requests",
    type=click.IntRange(min=1),
    help="For ordinary posts: the budget of API requests. By default 200, or 50 with no key.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each source's counts as a JSON object.")
@click.pass_obj
def fetch(app: App, source: str | None, since: datetime | None, requests: int | None, as_json: bool) -> None:
    """Add metasmoke's labelled reports and ordinary posts to the corpus.

    Fetches both unless one is named. metasmoke needs a key. Each goes on from where it last stopped.

    \b
    Examples:
      sdml fetch
      sdml fetch metasmoke --since 2024-05-01
      sdml fetch ordinary --requests 1000
    """
    if since and source != "metasmoke":
        raise click.UsageError("--since goes with 'sdml fetch metasmoke'.")
    if requests and source != "ordinary":
        raise click.UsageError("--requests goes with 'sdml fetch ordinary'.")
    if source == "metasmoke":
        _show(fetch_metasmoke(app.settings, app.storage, since and since.replace(tzinfo=UTC)), as_json)
    elif source == "ordinary":
        _show(fetch_ordinary(app.settings, app.storage, requests), as_json)
    else:
        fetch_all(app.settings, app.storage, lambda tally: _show(tally, as_json))


def _show(tally: Tally, as_json: bool) -> None:
    click.echo(json.dumps(msgspec.to_builtins(tally)) if as_json else tally)


COMMANDS: list[click.Command] = [fetch, import_files, export]
