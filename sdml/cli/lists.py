"""Commands that add entries to the lists, and take them off."""

import sys

import click

from sdml.cli.context import App
from sdml.cli.list_files import lists
from sdml.lists.entries import KINDS
from sdml.text.printable import printable
lazy from sdml.lists.parsing import make_entry
lazy from sdml.review.lists import hits, unlisting
lazy from sdml.review.lists.notices import notices
lazy from sdml.review.operators.terminal import at_terminal
lazy from sdml.review.wording import heading
lazy from sdml.store.state.lists import list_entries, listings

EXAMPLES = 3
HELP = """{summary}

It first shows how many stored posts the entry would hit and, on a terminal, asks before adding it.
A link is a host and the start of a path. An author is a display name or a profile's link.

\b
Examples:
  sdml {action} {example}
  sdml {action} {other} --preview
"""
site_option = click.option("--site", default="", metavar="HOST", help="On this site only.")


def _adding(action: str, summary: str, example: str, other: str) -> click.Command:
    @click.command(action, help=HELP.format(summary=summary, action=action, example=example, other=other))
    @click.argument("kind", type=click.Choice(KINDS))
    @click.argument("value")
    @site_option
    @click.option("--preview", is_flag=True, help="Only show the hits.")
    @click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    @click.option("--who", metavar="NAME", help="Who adds it. By default, your account's name.")
    @click.pass_obj
    def add(app: App, kind: str, value: str, site: str, preview: bool, yes: bool, who: str | None) -> None:
        entry, state = make_entry(kind, value, action, site), app.storage.state
        name = at_terminal(state, who).name
        found = hits.preview(app.storage, entry)
        click.echo(printable(f"Stored posts that the {entry} would hit:"))
        for title, group in found.groups.items():
            click.echo(
                f"  {len(group.hits):,} of {'the newest ' * group.ended_early}{group.checked:,} {title}"
            )
            for post, _ in group.hits[:EXAMPLES]:
                click.echo(printable(f"      {heading(post)[:80]} {post.link or ''}".rstrip()))
        with state.read() as connection:
            standing = listings.find(connection, entry)
        for notice in notices(kind, found, standing):
            click.secho(printable(notice), fg="yellow")
        if preview or (standing and standing.entry.action == action):
            return
        if not yes and sys.stdin.isatty():
            click.confirm(f"{action.title()} it?", abort=True, err=True)
        with state.write() as connection:
            list_entries.add(connection, entry, name)
        click.echo(f"Added to the {action} list.")

    return add


@click.command()
@click.argument("kind", type=click.Choice(KINDS))
@click.argument("value")
@site_option
@click.pass_obj
def unlist(app: App, kind: str, value: str, site: str) -> None:
    """Take an entry off its list. One from SmokeDetector is switched off, and stays off after a sync.

    \b
    Example:
      sdml unlist domain pills.example
    """
    with app.storage.state.write() as connection:
        gone = unlisting.unlist(connection, kind, value, site)
    for entry in gone:
        done = f"Switched off the {entry} of {entry.source}." if entry.source else f"Removed the {entry}."
        click.echo(printable(done))


COMMANDS: list[click.Command] = [
    _adding(
        "block",
        "Flag every post that has a domain, link, phrase, regex, number or author.",
        "number 1-800-555-0199",
        'phrase "male enhancement"',
    ),
    _adding(
        "watch",
        "Queue every post that an entry hits, as unsure, without flagging it.",
        "link youtube.com/@pills",
        r"regex 'baba\W?ji'",
    ),
    _adding(
        "allow",
        "Count an entry in a post's favour, or clear an author's posts.",
        "domain example.org",
        'phrase "weight loss" --site fitness.stackexchange.com',
    ),
    unlist,
    lists,
]
