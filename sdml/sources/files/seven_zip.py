"""One file of a 7z archive as a stream. py7zr can only push, so it runs in a thread and fills a pipe."""

import io
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import IO

from py7zr import SevenZipFile
from py7zr.io import NullIO, Py7zIO, WriterFactory

from sdml.sources.files.stream import CHUNK_BYTES
from sdml.sources.records import BadFileError


class _IntoPipe(NullIO, WriterFactory):
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe

    def create(self, filename: str) -> Py7zIO:
        return self

    def write(self, data: bytes | bytearray) -> int:
        return self._pipe.write(data)


def member_chunks(file: io.BufferedReader, choose: Callable[[list[str]], str]) -> Iterator[bytes]:
    with SevenZipFile(file) as archive:
        if archive.needs_password():
            raise BadFileError("it is locked with a password. Unpack it first")
        name = choose([member.filename for member in archive.list() if not member.is_directory])
        output, intake = os.pipe()

        def fill() -> None:
            with os.fdopen(intake, "wb") as pipe:
                archive.extract(targets=[name], factory=_IntoPipe(pipe))

        # A reader that stops early closes its end first, which breaks the pipe and so ends the thread.
        with ThreadPoolExecutor(1) as pool, os.fdopen(output, "rb") as pipe:
            filling = pool.submit(fill)
            yield from iter(partial(pipe.read, CHUNK_BYTES), b"")
            filling.result()
