"""The commands that give people their own sign-ins."""

import json
import secrets
import sys

import click

from sdml.cli.context import App
lazy from sdml.review.operators import accounts
lazy from sdml.review.wording import iso_time
lazy from sdml.store.credentials import Credentials
lazy from sdml.store.state.review.operators import everyone, exist


@click.group()
def operators() -> None:
    """Give each person their own password and API token.

    Once there is an operator, the page and the API ask everyone to sign in, even on loopback. Changes reach a
    running daemon at once.

    \b
    Examples:
      sdml operators add ada
      sdml operators token ada
    """


@operators.command()
@click.argument("name")
@click.pass_obj
def add(app: App, name: str) -> None:
    """Add an operator, and show their API token this once.

    It asks for their password, or reads it from standard input. Given none, it makes one up.
    """
    name = accounts.free_name(app.storage.state, name)
    typed = _ask_for_password()
    chosen = typed or _made_up_password()
    token = accounts.add(app.storage.state, name, chosen)
    _forget_write_token(app, name)  # whoever connected under this name before may be someone else
    click.echo(f"Added {name}. sdml keeps only hashes, so it cannot show this again.", err=True)
    if not typed:
        click.echo(f"Password: {chosen}")
    click.echo(f"Token: {token}")


@operators.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object an operator.")
@click.pass_obj
def list_(app: App, as_json: bool) -> None:
    """List the operators, and when each was added."""
    with app.storage.state.read() as connection:
        found = [(operator.name, iso_time(operator.added_at)) for operator in everyone(connection)]
    for name, added_at in found:
        click.echo(json.dumps({"name": name, "added_at": added_at}) if as_json else f"{added_at}  {name}")
    if not found:
        click.echo("There are no operators. 'sdml operators add NAME' adds one.", err=True)


@operators.command()
@click.argument("name")
@click.pass_obj
def remove(app: App, name: str) -> None:
    """Remove an operator and sign them out. Their labels stay, under their name."""
    name = accounts.stored_name(app.storage.state, name)
    accounts.remove(app.storage.state, name)
    _forget_write_token(app, name)
    click.echo(f"Removed {name}.")
    with app.storage.state.read() as connection:
        if not exist(connection) and not app.settings.web.password:
            click.echo(
                "That was the last operator, so on loopback the page is open without a sign-in.", err=True
            )


@operators.command()
@click.argument("name")
@click.pass_obj
def token(app: App, name: str) -> None:
    """Print a new API token for an operator. Their old one stops working."""
    click.echo(accounts.replace_token(app.storage.state, name))


@operators.command()
@click.argument("name")
@click.pass_obj
def password(app: App, name: str) -> None:
    """Give an operator a new password, in the way that 'add' does, and sign their browsers out."""
    name = accounts.stored_name(app.storage.state, name)
    typed = _ask_for_password()
    chosen = typed or _made_up_password()
    accounts.replace_password(app.storage.state, name, chosen)
    click.echo(f"Changed the password of {name}.", err=True)
    if not typed:
        click.echo(f"Password: {chosen}")


def _forget_write_token(app: App, name: str) -> None:
    if Credentials(app.settings.database).disconnect(name):
        click.echo(f"The metasmoke token that was stored for {name} is deleted.", err=True)


def _ask_for_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").rstrip("\r\n")
    typed: str = click.prompt(
        "Password (Enter makes one up)", "", hide_input=True, show_default=False, err=True
    )
    if typed and typed != click.prompt("Again", hide_input=True, err=True):
        raise click.ClickException("The two passwords differ.")
    return typed


def _made_up_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(4))
