"""Who is at the terminal."""

import getpass
import os
import sys

from sdml.errors import SdmlError
from sdml.review.operators import accounts
from sdml.review.operators.identity import Identity, local_account, tidy_name
from sdml.store.database import Database


def at_terminal(state: Database, who: str | None = None) -> Identity:
    """The operator whose token is in SDML_TOKEN, or else `who`, or else the account that runs the command.

    A named operator's name takes their password, unless it is also the account's name.
    """
    account = local_account()
    name = account.name if who is None else tidy_name(who)
    operator = accounts.find(state, name)
    if token := os.environ.get("SDML_TOKEN", "").strip():
        owner = accounts.owner_of_token(state, token)
        if not owner:
            raise SdmlError("SDML_TOKEN is no operator's token. 'sdml operators token NAME' makes a new one.")
        if who is not None and (not operator or operator.name != owner.name):
            raise SdmlError(f"SDML_TOKEN is the token of {owner.name}, not of {name}.")
        return owner
    if not operator:
        return account if name == account.name else Identity(name, "claimed")
    if name != account.name:
        if not sys.stdin.isatty():
            raise SdmlError(f"{operator.name} is a named operator. Put their token in SDML_TOKEN.")
        if not accounts.is_password_of(operator, getpass.getpass(f"Password of {operator.name}: ")):
            raise SdmlError(f"That is not the password of {operator.name}.")
    return Identity(operator.name, "operator")
