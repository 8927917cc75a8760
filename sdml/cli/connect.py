"""The `connect` command."""

import time

import click
lazy from msgspec.structs import replace

from sdml.cli.context import App
from sdml.errors import SdmlError
from sdml.text.printable import printable
lazy from sdml.review.operators.terminal import at_terminal
lazy from sdml.sources.metasmoke.writes import approval_address, redeem
lazy from sdml.store.credentials import Credentials, MetasmokeAccount
lazy from sdml.store.state.review import labels


@click.group()
def connect() -> None:
    """Let sdml write to another service in your name."""


@connect.command()
@click.option("--who", metavar="NAME", help="The operator to connect. By default, your account's name.")
@click.option(
    "--code", metavar="CODE", help="The code that metasmoke showed you. By default it is asked for."
)
@click.option(
    "--send-labels/--no-send-labels",
    default=None,
    help="Whether your labels go to metasmoke as feedback from now on. At first they do not.",
)
@click.option("--forget", is_flag=True, help="Delete the stored token, and so turn every write off.")
@click.pass_obj
def metasmoke(app: App, who: str | None, code: str | None, send_labels: bool | None, forget: bool) -> None:
    """Get and store your metasmoke write token.

    With it, p reports a post and f casts your spam flag, on the page and in 'sdml review'. It needs
    metasmoke.key, and a metasmoke account with the reviewer role.

    \b
    Examples:
      sdml connect metasmoke
      sdml connect metasmoke --who ada --send-labels
    """
    identity, settings = at_terminal(app.storage.state, who), app.settings.metasmoke
    credentials, name = Credentials(app.settings.database), identity.name
    if not identity.verified:
        raise SdmlError(f"{name} is not a named operator. 'sdml operators add' makes one.")
    if forget:
        had_one = credentials.disconnect(name)
        click.echo(
            f"Deleted the token of {name}. Revoke it in metasmoke too."
            if had_one
            else f"{name} has no token."
        )
        return
    if not settings.key:
        raise SdmlError("Set metasmoke.key first. A Charcoal admin issues one: see https://charcoal-se.org.")
    account = credentials.accounts().get(name)
    if code or not account or send_labels is None:
        if not code:
            click.echo(
                f"Sign in to metasmoke, and approve sdml at\n\n  {approval_address(settings)}\n", err=True
            )
        grant = redeem(settings, (code or click.prompt("The code that it shows", err=True)).strip())
        # The choice to send labels was one person's, and does not pass to another's account.
        chosen = account.sends_labels_after if account and account.user_id == grant.user.id else None
        account = MetasmokeAccount(
            token=grant.token,
            user_id=grant.user.id,
            username=grant.user.username,
            connected_at=time.time(),
            sends_labels_after=chosen,
        )
    if send_labels is not None and send_labels != (account.sends_labels_after is not None):
        with app.storage.state.read() as connection:
            account = replace(
                account, sends_labels_after=labels.last_revision(connection) if send_labels else None
            )
    credentials.connect(name, account)
    click.echo(printable(f"{name} now writes to metasmoke as {account.username}."))
    if account.sends_labels_after is None:
        click.echo("Your labels stay here. With --send-labels they go to metasmoke as feedback.")
    else:
        click.echo(
            "Your new labels on reported posts go to metasmoke as feedback: spam as tp, not spam as fp."
        )
