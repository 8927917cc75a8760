"""Compressed files and archives."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from xopen import xopen

from sdml.sources.files.records import BadFileError
from sdml.sources.files.stream import CHUNK_BYTES


def decompress(file: IO[bytes]) -> Iterator[bytes]:
    with _damage_reported(), xopen(file, "rb", threads=0) as opened:
        inner: Any = opened
        yield from iter(partial(inner.read1, CHUNK_BYTES), b"")


def extract(file: io.BufferedReader) -> Iterator[bytes]:
    """The contents of a zip or 7z archive's file of posts."""
    if not file.seekable():
        raise BadFileError("an archive cannot be read from a pipe. Give its file name")
    with _damage_reported():
        if file.peek().startswith(b"7z"):
            from sdml.sources.files.seven_zip import member_chunks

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
