"""What a view asks of the request in hand."""

from flask import current_app, request

from sdml.review.desk import Desk, local_user
from sdml.text.printable import printable

LONGEST_NAME = 60


def desk() -> Desk:
    current: Desk = current_app.extensions["desk"]
    return current


def operator() -> str:
    """The name given at sign-in or, with no password, the account that runs sdml."""
    name = request.authorization and request.authorization.username
    return printable(name[:LONGEST_NAME]) if name else local_user()
