"""The `demo` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

import click
lazy import structlog
lazy from msgspec.structs import replace

from sdml.cli.context import App
from sdml.cli.serving import serving, until_stopped
from sdml.text.printable import printable
lazy from sdml.demo import player
lazy from sdml.post import Post
lazy from sdml.review import listing
lazy from sdml.review.filters import read_filter
lazy from sdml.sources.files import Skipped, read_posts


@click.command()
@click.option("--posts", metavar="FILE", help="Play these posts, from any file that 'score' reads.")
@click.option("--once", is_flag=True, help="When all is played and checked, print the flags and stop.")
@click.option(
    "--json", "as_json", is_flag=True, help="As --once, but only the flags, as 'flags --json' has them."
)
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
    They score with your model, if you have built one, but not with your lists or latest labels.
    Unless you give --posts or --json, invented volunteers also judge posts in a stand-in metasmoke, report
    one, and talk to sdml in a stand-in chat room. The log and the Charcoal page show it.

    \b
    Examples:
      sdml demo
      sdml demo --posts posts.jsonl.gz --json > flags.jsonl
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    once = once or as_json
    script = player.playable(_read(posts)) if posts else player.invented()
    try:
        web = replace(app.settings.web, listen=listen or ("127.0.0.1:0" if once else app.settings.web.listen))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    with (
        suppress(*() if once else [KeyboardInterrupt]),
        player.stage(app.settings, app.storage, web, with_cast=not (posts or as_json)) as stage,
        serving(
            stage.settings, stage.storage, None, player.TIMING, looks_back=not (posts and once)
        ) as daemon,
    ):
        player.play(script, stage, daemon.health, rate or (1000 if posts or once else 1.5))
        structlog.get_logger().info("all played", posts=len(script.posts))
        if not once:
            until_stopped()
            return
        if stage.cast:
            stage.cast.wait()
        write = listing.writer("json" if as_json else "text", sys.stdout)
        for item in listing.stored(stage.storage.state, read_filter(("spam",)), -1):
            write(item)


def _read(path: str) -> Iterator[Post]:
    for post in read_posts(path):
        if isinstance(post, Skipped):
            click.echo(printable(f"Skipped {post}"), err=True)
        else:
            yield post
