"""Commands for the block and allow lists."""

import json
import sys

import click

from sdml.cli.context import App
from sdml.errors import SdmlError
from sdml.text.printable import printable

KIND = click.Choice(["domain", "phrase", "number", "author"])
HELP = """{verb} a domain, phrase, number or author, at once.

It first shows how many stored posts the entry would hit and, on a terminal, asks before adding it.
An author is a display name or a profile's link.

\b
Examples:
  sdml {action} {example}
  sdml {action} phrase "{phrase}" --preview
"""


def _adding(action: str, example: str, phrase: str) -> click.Command:
    @click.command(
        action, help=HELP.format(verb=action.title(), action=action, example=example, phrase=phrase)
    )
    @click.argument("kind", type=KIND)
    @click.argument("value")
    @click.option("--preview", is_flag=True, help="Only show the hits.")
    @click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    @click.pass_obj
    def add(app: App, kind: str, value: str, preview: bool, yes: bool) -> None:
        from sdml.lists.rules import make_rule
        from sdml.review import hits
        from sdml.review.desk import local_user
        from sdml.review.wording import heading
        from sdml.store.state import rules

        rule = make_rule(kind, value, action)
        click.echo(printable(f"Stored posts that the {kind} '{rule.value}' would hit:"))
        for name, group in hits.preview(app.storage, rule).items():
            click.echo(f"  {group.count:,} of {group.checked:,} {name}")
            for post in group.examples:
                click.echo(printable(f"      {heading(post)[:80]} {post.link or ''}".rstrip()))
        if preview:
            return
        if not yes and sys.stdin.isatty():
            click.confirm(f"{action.title()} it?", abort=True, err=True)
        with app.storage.state.write() as connection:
            rules.add(connection, rule, local_user())
        click.echo(f"Added to the {action} list.")

    return add


@click.command()
@click.argument("kind", type=KIND)
@click.argument("value")
@click.pass_obj
def unlist(app: App, kind: str, value: str) -> None:
    """Take an entry off the block or allow list.

    \b
    Example:
      sdml unlist domain pills.example
    """
    from sdml.lists.rules import make_rule
    from sdml.store.state import rules

    rule = make_rule(kind, value, "block")
    with app.storage.state.write() as connection:
        if not rules.remove(connection, rule.kind, rule.value):
            raise SdmlError(f"The {kind} '{rule.value}' is on neither list. 'sdml lists' shows them.")
    click.echo(printable(f"Removed the {kind} '{rule.value}'."))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.pass_obj
def lists(app: App, as_json: bool) -> None:
    """Show the block and allow lists."""
    from sdml.review.wording import iso_time
    from sdml.store.state import rules

    with app.storage.state.read() as connection:
        listings = rules.listings(connection)
    for rule, who, at in listings:
        line = printable(f"{rule.action} {rule.kind:6} {rule.value}  ({who}, {iso_time(at)})")
        click.echo(json.dumps(rule._asdict() | {"who": who, "at": iso_time(at)}) if as_json else line)
    if not listings:
        click.echo("Both lists are empty. Add to them with 'sdml block' and 'sdml allow'.", err=True)


COMMANDS: list[click.Command] = [
    _adding("block", "number 1-800-555-0199", "male enhancement"),
    _adding("allow", "domain example.org", "customer support number"),
    unlist,
    lists,
]
