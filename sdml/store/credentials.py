"""Operators' write tokens and chat's cookies.

They are in a private file beside the database and not in it, since people query, copy and share that.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from tempfile import mkstemp

import msgspec
lazy from filelock import FileLock

from sdml.errors import SdmlError
from sdml.settings.chat import ChatSettings


class MetasmokeAccount(msgspec.Struct, frozen=True, kw_only=True):
    token: str
    user_id: int
    username: str
    connected_at: float = 0
    # Labels after this revision go out as feedback. None if the operator has not chosen that.
    sends_labels_after: int | None = None

    def __repr__(self) -> str:
        return "MetasmokeAccount(...)"


class _Contents(msgspec.Struct):
    metasmoke: dict[str, MetasmokeAccount] = {}  # by the operator's name
    chat: dict[str, dict[str, str]] = {}  # cookies, by a digest of the settings that got them


class Credentials:
    def __init__(self, database: Path) -> None:
        self.path = database.with_suffix(".credentials.json")

    def accounts(self) -> dict[str, MetasmokeAccount]:
        return self._read().metasmoke

    def connect(self, who: str, account: MetasmokeAccount) -> None:
        with self._changing() as contents:
            contents.metasmoke[who] = account

    def disconnect(self, who: str) -> bool:
        """Forget an operator's write token. False if they had none."""
        if who not in self.accounts():
            return False
        with self._changing() as contents:
            contents.metasmoke.pop(who, None)
        return True

    def cookies(self, chat: ChatSettings) -> dict[str, str]:
        return self._read().chat.get(_digest(chat), {})

    def keep_cookies(self, chat: ChatSettings, cookies: Mapping[str, str]) -> None:
        with self._changing() as contents:
            contents.chat = {_digest(chat): dict(cookies)}

    def _read(self) -> _Contents:
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=_Contents)
        except FileNotFoundError:
            return _Contents()
        except OSError as error:
            raise SdmlError(f"Cannot read {self.path}: {error.strerror}.") from None
        except msgspec.DecodeError, UnicodeError:
            raise SdmlError(
                f"{self.path} is damaged. Delete it, and have each operator run 'sdml connect metasmoke'."
            ) from None

    @contextmanager
    def _changing(self) -> Iterator[_Contents]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.path}.lock"):
            contents = self._read()
            yield contents
            handle, draft = mkstemp(dir=self.path.parent, prefix=self.path.name)  # for its owner alone
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(msgspec.json.encode(contents))
                    file.flush()
                    os.fsync(handle)
                Path(draft).replace(self.path)
            finally:
                Path(draft).unlink(missing_ok=True)


def _digest(chat: ChatSettings) -> str:
    """Another server, another account or freshly pasted cookies make the kept ones obsolete."""
    return blake2b(
        repr((chat.url, chat.login_url, chat.email, chat.cookies)).encode(), digest_size=8
    ).hexdigest()
