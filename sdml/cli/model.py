"""The commands that train, judge and use the model."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sdml.cli.context import App
from sdml.errors import SdmlError
from sdml.text.printable import printable

if TYPE_CHECKING:
    from sdml.post import Post


@click.command()
@click.argument("source", metavar="FILE|URL|-")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a post.")
@click.option("--explain", is_flag=True, help="Show how the clues add up to the score.")
@click.option("--site", metavar="HOST", help="The site of posts that name none.")
@click.pass_obj
def score(app: App, source: str, as_json: bool, explain: bool, site: str | None) -> None:
    """Score the posts of a file or of standard input, or one post by its link.

    A record that cannot be read is named on stderr and makes the exit status 1; the others are still scored.

    \b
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
    from sdml.sources.links import parse_link
    from sdml.sources.stackexchange import StackExchange
    from sdml.store.limiter import Limiter

    settings = app.settings.stackexchange
    return StackExchange(settings, Limiter(app.storage.state, settings)).post(parse_link(link))


def _read(source: str, site: str | None, faults: list[str]) -> Iterator["Post"]:
    """A fault is kept for the end, so that the posts before it still get their results."""
    from sdml.sources.files import Skipped, read_posts

    try:
        for item in read_posts(source, site):
            if isinstance(item, Skipped):
                click.echo(printable(f"Skipped {item}"), err=True)
            else:
                yield item
    except SdmlError as error:
        faults.append(str(error))


COMMANDS: list[click.Command] = [score]
