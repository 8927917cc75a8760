"""Adding and removing named operators, and checking their passwords and tokens."""

import re
import secrets
import time
import unicodedata
from hashlib import sha256

lazy from werkzeug.security import check_password_hash, generate_password_hash

from sdml.errors import SdmlError
from sdml.review.operators.identity import Identity, tidy_name
from sdml.store.database import Database
from sdml.store.state.review import operators
from sdml.store.state.review.operators import Operator

SHORTEST_PASSWORD = 8


def add(state: Database, name: str, password: str) -> str:
    """Returns the new operator's API token."""
    token = _new_token()
    operator = Operator(free_name(state, name), _hash_password(password), digest(token), time.time())
    with state.write() as connection:
        if not operators.add(connection, operator):
            raise SdmlError(f"Someone else has just added {operator.name}.")
        operators.end_sign_ins_of(connection, operator.name)
    return token


def free_name(state: Database, typed: str) -> str:
    """The name as `add` would store it."""
    name = tidy_name(typed)
    # HTTP Basic ends a name at its first colon, and brackets mark a name that came with the shared password.
    if re.search(r"[:()�]", name):
        raise SdmlError("An operator's name cannot hold a colon, a bracket or an invisible character.")
    if operator := find(state, name):
        raise SdmlError(
            f"There is already an operator named {operator.name}. "
            "'sdml operators password' and 'sdml operators token' replace their secrets."
        )
    return name


def find(state: Database, name: str) -> Operator | None:
    with state.read() as connection:
        return operators.named(connection, name)


def stored_name(state: Database, typed: str) -> str:
    if operator := find(state, tidy_name(typed)):
        return operator.name
    raise SdmlError(f"There is no operator named {typed}. 'sdml operators list' shows them.")


def remove(state: Database, typed: str) -> None:
    name = stored_name(state, typed)
    with state.write() as connection:
        operators.remove(connection, name)
        operators.end_sign_ins_of(connection, name)


def replace_token(state: Database, typed: str) -> str:
    name, token = stored_name(state, typed), _new_token()
    with state.write() as connection:
        operators.update(connection, name, token_hash=digest(token))
    return token


def replace_password(state: Database, typed: str, password: str) -> None:
    name, password_hash = stored_name(state, typed), _hash_password(password)
    with state.write() as connection:
        operators.update(connection, name, password_hash=password_hash)
        operators.end_sign_ins_of(connection, name)


def owner_of_token(state: Database, token: str) -> Identity | None:
    with state.read() as connection:
        operator = operators.with_token(connection, digest(token))
    return Identity(operator.name, "operator") if operator else None


def is_password_of(operator: Operator, password: str) -> bool:
    return check_password_hash(operator.password_hash, _as_typed_anywhere(password))


def digest(secret: str) -> str:
    """For secrets that sdml draws itself. They are too long to guess, so a quick hash is enough."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def _hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise SdmlError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(_as_typed_anywhere(password))


def _as_typed_anywhere(password: str) -> str:
    """One keyboard sends é as one character, and another as two."""
    return unicodedata.normalize("NFKC", password)


def _new_token() -> str:
    # The prefix lets a person, a secret scanner and the filter in `logs` recognise it.
    return f"sdml_{secrets.token_hex(24)}"
