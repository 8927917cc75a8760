"""What a view asks of the request in hand."""

from flask import current_app, request

from sdml.review.desk import Desk
from sdml.review.operators.gate import Gate
from sdml.review.operators.identity import Identity

# The guard leaves these in the WSGI environment.
GATE, IDENTITY = "sdml.gate", "sdml.identity"


def desk() -> Desk:
    current: Desk = current_app.extensions["desk"]
    return current


def gate() -> Gate:
    current: Gate = request.environ[GATE]
    return current


def identity() -> Identity:
    who: Identity = request.environ[IDENTITY]
    return who


def operator() -> str:
    """The name to record with a label or a list entry."""
    return identity().name
