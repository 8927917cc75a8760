"""A file or a pipe as chunks of bytes, whatever it was packed in."""

import io
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any
lazy import zipfile

lazy from xopen import xopen

from sdml.sources.files.stream import CHUNK_BYTES
from sdml.sources.records import BadFileError
lazy from sdml.sources.files.seven_zip import member_chunks

# Posts pack about 5 to 1. Small files are exempt, since they can do no harm.
MAX_EXPANSION = 500
EXPANSION_CHECKED_FROM = 32 << 20

_ARCHIVE = re.compile(rb"7z\xbc\xaf\x27\x1c|PK\x03\x04")
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd")
_MAGIC_BYTES = 6


class HookFailed(BaseException):
    """Carries a caller's own error past the handlers that would blame it on the file."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Watched(io.RawIOBase):
    """A file that tells when it is about to be read, and how much was."""

    def __init__(
        self, file: IO[bytes], before_read: Callable[[], None] | None, on_read: Callable[[int], None] | None
    ) -> None:
        self._file: Any = file
        self._before_read, self._on_read = before_read, on_read
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        if self._before_read:
            try:
                self._before_read()
            except Exception as error:
                raise HookFailed(error) from None
        data = self._file.read1(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        if self._on_read:
            self._on_read(len(data))
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._file.seekable())

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))


def unpacked(file: Watched) -> Generator[bytes]:
    buffered: io.BufferedReader = io.BufferedReader(file)
    magic = buffered.peek(_MAGIC_BYTES)
    if _ARCHIVE.match(magic) or _COMPRESSED.match(magic):
        chunks = (_extract if _ARCHIVE.match(magic) else _decompress)(buffered)
    else:
        chunks = iter(partial(buffered.read1, CHUNK_BYTES), b"")
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > max(EXPANSION_CHECKED_FROM, MAX_EXPANSION * file.count):
            raise BadFileError(f"it unpacks to over {MAX_EXPANSION} times its size, which is the limit")
        yield chunk


def _decompress(file: IO[bytes]) -> Iterator[bytes]:
    with _damage_reported(), xopen(file, "rb", threads=0) as opened:
        inner: Any = opened
        yield from iter(partial(inner.read1, CHUNK_BYTES), b"")


def _extract(file: io.BufferedReader) -> Iterator[bytes]:
    """The contents of a zip or 7z archive's file of posts."""
    if not file.seekable():
        raise BadFileError("an archive cannot be read from a pipe. Give its file name")
    with _damage_reported():
        if file.peek().startswith(b"7z"):
            yield from member_chunks(file, _choose_member)
        else:
            with zipfile.ZipFile(file) as archive, archive.open(_choose_member(archive.namelist())) as member:
                yield from iter(partial(member.read, CHUNK_BYTES), b"")


def _choose_member(names: list[str]) -> str:
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise BadFileError("it is a workbook or a document. Save it as CSV")
    files = [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]
    wanted = [name for name in files if PurePosixPath(name).name.lower() == "posts.xml"] or files
    if len(wanted) != 1:
        raise BadFileError("an archive must hold one Posts.xml, or a single file. Unpack it first")
    return wanted[0]


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except BadFileError:
        raise
    except Exception as error:  # Each codec has errors of its own, with no base in common.
        cause = str(error)[:100] or type(error).__name__
        raise BadFileError(f"it is damaged or cut short, and cannot be unpacked ({cause})") from None
