"""A file or a pipe as chunks of UTF-8, whatever it was packed in. A chunk never waits to be filled."""

import codecs
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from sdml.sources.files.records import MAX_RECORD_BYTES, TOO_LARGE, BadFileError

CHUNK_BYTES = 1 << 18
# Posts pack about 5 to 1. Small files are exempt, since they can do no harm.
MAX_EXPANSION = 500
EXPANSION_CHECKED_FROM = 32 << 20

_ARCHIVE = re.compile(rb"7z\xbc\xaf\x27\x1c|PK\x03\x04")
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd")
_MAGIC_BYTES = 6


class Counted(io.RawIOBase):
    """A file that tells how much of it has been read."""

    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file: Any = file
        self._on_read = on_read
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        data = self._file.read1(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        self._on_read(len(data))
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._file.seekable())

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))


def unpacked(file: IO[bytes], on_read: Callable[[int], None]) -> Generator[bytes, None, None]:
    counted = Counted(file, on_read)
    buffered: io.BufferedReader = io.BufferedReader(counted)
    magic = buffered.peek(_MAGIC_BYTES)
    if _ARCHIVE.match(magic) or _COMPRESSED.match(magic):
        from sdml.sources.files.packing import decompress, extract

        chunks = (extract if _ARCHIVE.match(magic) else decompress)(buffered)
    else:
        chunks = iter(partial(buffered.read1, CHUNK_BYTES), b"")
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > max(EXPANSION_CHECKED_FROM, MAX_EXPANSION * counted.count):
            raise BadFileError(f"it unpacks to over {MAX_EXPANSION} times its size, which is the limit")
        yield chunk


def without_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Obey a byte-order mark, and drop it."""
    head = next(chunks, b"")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return (text.encode() for text in codecs.iterdecode(chain([head], chunks), "utf-16", "replace"))
    return chain([head.removeprefix(codecs.BOM_UTF8)], chunks)


def cut_after(chunks: Iterable[bytes], ends: bytes) -> Iterator[bytes]:
    r"""The same bytes, in blocks that each end with one of the bytes of `ends`, but for the last.

    >>> list(cut_after([b"a\nb", b"c", b"\nd"], b"\n"))
    [b'a\n', b'bc\n', b'd']
    """
    held = bytearray()
    for chunk in chunks:
        if cut := max(map(chunk.rfind, ends)) + 1:
            yield b"".join((held, memoryview(chunk)[:cut]))
            held.clear()
        held += chunk[cut:]
        if len(held) > MAX_RECORD_BYTES:
            raise BadFileError(TOO_LARGE)
    if held:
        yield bytes(held)


def lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    after_return = False
    for block in cut_after(chunks, b"\r\n"):
        # A CRLF that straddles two blocks is one line end, and that line has already gone out.
        yield from (block.removeprefix(b"\n") if after_return else block).splitlines(keepends=True)
        after_return = block.endswith(b"\r")


def decoded(data: bytes, line: int) -> str:
    """`data`, which starts on that line, as text."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
        raise BadFileError(f"line {line} is not UTF-8 text. Save the file as UTF-8") from None
