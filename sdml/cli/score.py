"""The command that scores a file, a pipe or a link."""

import re
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from sdml.cli.context import App
from sdml.cli.options import site_option
from sdml.errors import SdmlError
from sdml.text.printable import printable
lazy from sdml.pipeline.upgrade import current_model
lazy from sdml.post import Post
lazy from sdml.scoring.stream import ScoreStream
lazy from sdml.sources.files import Skipped, file_name, read_posts
lazy from sdml.sources.stackexchange.api import StackExchange
lazy from sdml.sources.stackexchange.links import parse_link
lazy from sdml.store.state.daemon.limiter import Limiter


@click.command()
@click.argument("source", metavar="FILE|URL|-")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a post.")
@click.option("--explain", is_flag=True, help="Show how the clues add up to the score.")
@site_option
@click.pass_obj
def score(app: App, source: str, as_json: bool, explain: bool, site: str | None) -> None:
    """Score the posts of a file or of standard input, or one post by its link.

    It reads the same files as 'sdml import'. A record that is no usable post is named on stderr and skipped.
    On standard input, each line of JSON is answered as it arrives.

    \b
    Examples:
      sdml score posts.jsonl.gz --json
      sdml score https://superuser.com/questions/1234567 --explain
      echo '{"title": "Best keto pills, call now"}' | sdml score -
    """
    model = current_model(app.storage, app.settings.model)
    model.get()  # before the first line of a pipe, so that its answer need not wait
    with closing(
        ScoreStream(model, partial(click.echo, nl=False), as_json=as_json, explain=explain)
    ) as stream:
        fault = None
        if not Path(source).exists() and re.match(r"(https?:)?//|[\w.-]+\.(com|net)/", source):
            stream.add(_fetch(app, source))
        else:
            fault = _read(source, site, stream)
        stream.flush()
    if fault:
        raise fault


def _fetch(app: App, link: str) -> Post:
    settings = app.settings.stackexchange
    return StackExchange(settings, Limiter(app.storage.state, settings)).post(parse_link(link))


def _read(source: str, site: str | None, stream: ScoreStream) -> SdmlError | None:
    """Returns a fault rather than raising it, so that the posts before it still get their results."""
    before_read = partial(stream.flush_if_idle, sys.stdin) if source == "-" else None
    skipped = usable = False
    try:
        for item in read_posts(source, site, before_read):
            if isinstance(item, Skipped):
                skipped = True
                click.echo(printable(f"Skipped {item}"), err=True)
            else:
                usable = True
                stream.add(item)
    except SdmlError as error:
        return error
    return SdmlError(f"There is no post to score in {file_name(source)}.") if skipped and not usable else None
