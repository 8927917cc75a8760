"""A file's chunks as UTF-8, in blocks and in lines. A chunk never waits to be filled."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

lazy from charset_normalizer import from_bytes

from sdml.sources.records import MAX_RECORD_BYTES, TOO_LARGE, BadFileError

CHUNK_BYTES = 1 << 18
# What Windows saves in the languages of Stack Exchange's sites. Given every code page to choose from,
# charset-normalizer misread a quarter of the Western files that were tried.
CODE_PAGES = ["cp1252", "cp1251", "cp932"]

_ASCII = bytes(range(128))


def without_mark(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Obey a byte-order mark, and drop it."""
    head = next(chunks, b"")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return (text.encode() for text in codecs.iterdecode(chain([head], chunks), "utf-16", "replace"))
    return chain([head.removeprefix(codecs.BOM_UTF8)], chunks)


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The first character that is not ASCII shows whether a file is in UTF-8 or in a Windows code page."""
    for chunk in chunks:
        if chunk.isascii():
            yield chunk
            continue
        rest: Iterator[bytes] = chain([chunk], chunks)
        try:
            codecs.getincrementaldecoder("utf-8")().decode(chunk.lstrip(_ASCII)[:3])
        except UnicodeDecodeError:
            rest = (text.encode() for text in codecs.iterdecode(rest, _code_page(chunk), "replace"))
        yield from rest


def _code_page(chunk: bytes) -> str:
    sample = b"\n".join(line for line in chunk.splitlines() if not line.isascii())
    if (best := from_bytes(sample, cp_isolation=CODE_PAGES, threshold=1).best()) is None:
        raise BadFileError("it is not UTF-8 text. Save it as UTF-8")
    return best.encoding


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
