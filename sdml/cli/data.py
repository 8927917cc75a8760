"""Commands that fill the corpus and write it out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sdml.cli.context import App
from sdml.text.printable import printable

if TYPE_CHECKING:
    from sdml.pipeline.tally import Tally
    from sdml.post import Label
    from sdml.sources.files.dates import DateOrder


def _host(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    from contextlib import suppress

    from sdml.sources.files.values import host

    if value is None:
        return None
    with suppress(ValueError):
        if "." in value:
            return host(value)
    raise click.BadParameter("give the site's host name, such as superuser.com.")


@click.command("import")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option("--label", type=click.Choice(["spam", "ham"], False), help="For posts that have no label.")
@click.option("--site", metavar="HOST", callback=_host, help="For posts that name no site.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 01/02/2024.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as a JSON object.")
@click.pass_obj
def import_files(
    app: App,
    files: tuple[Path, ...],
    label: "Label | None",
    site: str | None,
    dates: "DateOrder | None",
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
    from sdml.pipeline.importing import Import

    _show(Import(label=label, site=site, dates=dates).run(files, app.storage), as_json)


@click.command()
@click.pass_obj
def export(app: App) -> None:
    """Write the corpus to standard output in the post format.

    \b
    Example:
      sdml export | gzip > corpus.jsonl.gz
    """
    from sdml.pipeline import importing

    importing.export(app.storage, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _show(tally: "Tally", as_json: bool) -> None:
    import json

    import msgspec

    for line in [json.dumps(msgspec.to_builtins(tally))] if as_json else tally.lines():
        click.echo(printable(line))


COMMANDS: list[click.Command] = [import_files, export]
