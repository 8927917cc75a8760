"""Checking the passwords, tokens and cookies that come to the page and the API."""

import math
import secrets
import time
from hmac import compare_digest

import structlog

from sdml.errors import SdmlError
from sdml.review.operators import accounts
from sdml.review.operators.accounts import digest
from sdml.review.operators.guesses import Guesses
from sdml.review.operators.identity import Identity, tidy_name
from sdml.store.database import Database, StorageError
from sdml.store.state.review import operators
from sdml.store.state.review.operators import Operator

SIGN_IN_SECONDS = 30 * 86400
log = structlog.get_logger()


class NotSignedIn(SdmlError):
    """The request did not prove who sent it."""


class TooManyGuesses(NotSignedIn):
    def __init__(self, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        super().__init__(f"There were too many wrong passwords. Try again in {self.seconds} s.")


class Gate:
    """It reads the database at each call, so that a removed operator or a replaced token stops at once."""

    def __init__(self, state: Database, shared_password: str) -> None:
        self._state, self._shared_password = state, shared_password
        self._guesses = Guesses()
        self._proven: dict[str, str] = {}
        self._had_operators: bool | None = None

    def has_operators(self) -> bool:
        """While the database cannot be read, the last answer stands, so that /metrics can tell of that."""
        try:
            with self._state.read() as connection:
                self._had_operators = operators.exist(connection)
        except StorageError:
            if self._had_operators is None:
                raise
        return self._had_operators

    def by_token(self, token: str, address: str) -> Identity:
        if owner := accounts.owner_of_token(self._state, token):
            return owner
        # No token can be guessed, so the limit here only keeps the log short.
        if not self._guesses.take((address, None)):
            log.warning("wrong token", address=address)
        raise NotSignedIn("That is no operator's token. 'sdml operators token NAME' makes a new one.")

    def by_password(self, typed_name: str, password: str, address: str) -> Identity:
        """An operator's name takes their own password, and any other name takes the shared one."""
        try:
            name = tidy_name(typed_name)
        except SdmlError as error:
            raise NotSignedIn(str(error)) from None
        has_operators = self.has_operators()
        operator = accounts.find(self._state, name) if has_operators else None
        guesser = address, operator.name if operator else ""
        if wait := self._guesses.take(guesser):
            raise TooManyGuesses(wait)
        if not (self._is_password_of(operator, password) if operator else self._is_shared(password)):
            # An unknown name is not logged, since people type their password there by mistake.
            log.warning("wrong password", address=address, operator=operator and operator.name)
            raise NotSignedIn("The name or the password is wrong.")
        self._guesses.give_back(guesser)
        if operator:
            return Identity(operator.name, "operator")
        # Marked, so that a look-alike of an operator's name cannot pass for it.
        return Identity(f"{name} (shared password)" if has_operators else name, "claimed")

    def by_cookie(self, cookie: str) -> Identity:
        with self._state.read() as connection:
            for proof in ("operator", "claimed"):
                if name := operators.signed_in(connection, self._cookie_hash(cookie, proof), time.time()):
                    return Identity(name, proof)
        raise NotSignedIn("You are signed out. Reload the page to sign in.")

    def sign_in(self, who: Identity) -> str:
        """Returns the cookie."""
        cookie = secrets.token_urlsafe()
        with self._state.write() as connection:
            cookie_hash = self._cookie_hash(cookie, who.proof)
            operators.add_sign_in(connection, cookie_hash, who.name, now=time.time(), seconds=SIGN_IN_SECONDS)
        log.info("signed in", name=who.name)
        return cookie

    def sign_out(self, who: Identity, cookie: str) -> None:
        with self._state.write() as connection:
            operators.end_sign_in(connection, self._cookie_hash(cookie, who.proof))

    def _cookie_hash(self, cookie: str, proof: str) -> str:
        # With the shared password in the hash, changing it signs out all who used it.
        return digest(f"{proof} {cookie} {self._shared_password if proof == 'claimed' else ''}")

    def _is_shared(self, password: str) -> bool:
        return bool(self._shared_password) and compare_digest(digest(password), digest(self._shared_password))

    def _is_password_of(self, operator: Operator, password: str) -> bool:
        """HTTP Basic sends the password with every request, and its stored hash is slow by design."""
        quick = digest(operator.password_hash + password)
        if compare_digest(quick, self._proven.get(operator.name, "")):
            return True
        if right := accounts.is_password_of(operator, password):
            self._proven[operator.name] = quick
        return right
