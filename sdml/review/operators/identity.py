"""Whose act a label or a report is."""

import getpass
from typing import Literal, NamedTuple

from sdml.errors import SdmlError
from sdml.text.printable import printable

LONGEST_NAME = 60


class Identity(NamedTuple):
    """A name, and what stands behind it.

    "operator" is a named operator's own password or token. "local" is the account that runs sdml, where
    nobody has to sign in. "claimed" is a name that someone typed, beside the shared password or after --who.
    """

    name: str
    proof: Literal["operator", "local", "claimed"]

    @property
    def verified(self) -> bool:
        """Whether sdml may act elsewhere in this name, with the tokens that are stored under it."""
        return self.proof != "claimed"


def local_account() -> Identity:
    try:
        return Identity(getpass.getuser(), "local")
    except KeyError, OSError:  # a container's user can have no name
        return Identity("operator", "local")


def tidy_name(typed: str) -> str:
    """
    >>> tidy_name(" Ada  Lovelace ")
    'Ada Lovelace'
    """
    name = printable(" ".join(typed.split()))
    if not any(map(str.isalnum, name)):
        raise SdmlError("Give your name. It is recorded with your labels.")
    if len(name) > LONGEST_NAME:
        raise SdmlError(f"A name may have at most {LONGEST_NAME} characters.")
    return name
