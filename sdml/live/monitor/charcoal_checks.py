"""`doctor`'s checks of metasmoke's websocket, the write tokens and chat. None of them writes anything."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

from sdml.errors import SdmlError
from sdml.settings import Settings
from sdml.settings.chat import ChatSettings
from sdml.settings.data import MetasmokeSettings
from sdml.sources.chat.account import ChatAccount
from sdml.sources.chat.room import Room
from sdml.sources.metasmoke.cable import Cable
from sdml.sources.metasmoke.writes import ACCOUNT_REFUSALS
from sdml.sources.transport import TransportError
from sdml.store.credentials import Credentials
from sdml.store.database import Database
from sdml.store.state.charcoal import outbox


def charcoal_checks(settings: Settings, state: Database) -> dict[str, Callable[[], str]]:
    """A check for each of them that is turned on."""
    credentials, checks = Credentials(settings.database), dict[str, Callable[[], str]]()
    if settings.metasmoke.key and settings.metasmoke.follow:
        checks["feedback"] = partial(_check_websocket, settings.metasmoke)
    if credentials.path.exists():
        checks["writes"] = partial(_check_writes, credentials, state)
    if settings.chat.room:
        checks["chat"] = partial(_check_chat, settings.chat, credentials)
    return checks


def _check_websocket(settings: MetasmokeSettings) -> str:
    try:
        Cable(settings).close()
    except TransportError as error:
        raise SdmlError(f"{error} Check the network and metasmoke.websocket_url.") from None
    return "metasmoke's websocket confirmed the subscription."


def _check_writes(credentials: Credentials, state: Database) -> str:
    """Only a write would show that a token works, so this goes by each operator's last one."""
    if credentials.path.stat().st_mode & 0o077:
        raise SdmlError(f"Other users can read the secrets in {credentials.path}. Run 'chmod 600' on it.")
    accounts = credentials.accounts()
    with state.read() as connection:
        last_writes = [write for who in accounts for write in outbox.newest(connection, 1, who)]
    for write in last_writes:
        if (
            write.progress == "failed"
            and write.note in ACCOUNT_REFUSALS.values()
            and write.asked_at > accounts[write.who].connected_at
        ):
            raise SdmlError(f"The last write of {write.who} failed. {write.note}")
    if not accounts:
        return "Nobody has a write token, so sdml writes nothing to metasmoke."
    connected = ", ".join(f"{who} as {account.username}" for who, account in accounts.items())
    return f"Connected to metasmoke: {connected}. Only a write can test a token."


def _check_chat(settings: ChatSettings, credentials: Credentials) -> str:
    account = ChatAccount(
        settings, credentials.cookies(settings), partial(credentials.keep_cookies, settings)
    )
    with closing(Room(account)) as room:
        room.connect()
    return f"Chat user {account.session().user_id} is signed in, and can listen in room {settings.room}."
