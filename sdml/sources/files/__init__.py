"""Posts from files and pipes, as streams. Each format has a module, imported when that format is met."""

import csv
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.sources.files.dates import DateOrder
from sdml.sources.files.fields import Reading
from sdml.sources.files.formats import recognize
from sdml.sources.files.records import MAX_RECORD_BYTES, TOO_LARGE, BadFileError, Located, Skipped
from sdml.sources.files.stream import CHUNK_BYTES, unpacked, without_mark

__all__ = ["Skipped", "file_name", "read_posts", "read_records"]


def read_posts(path: Path | str, site: str | None = None) -> Iterator[Post | Skipped]:
    """One item for each record of a file, or of standard input for "-", in order, labelled or not."""
    for _, record in read_records(path, site, dates="drop"):
        yield record if isinstance(record, Post | Skipped) else record.post


def read_records(
    path: Path | str,
    site: str | None = None,
    dates: DateOrder | None = None,
    on_read: Callable[[int], None] = lambda size: None,
) -> Iterator[Located]:
    """Each record with its place in the file. `site` is for the records that name none."""
    since_record = 0

    def within_limit(chunks: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal since_record
        for chunk in chunks:
            if since_record > MAX_RECORD_BYTES + CHUNK_BYTES:
                raise BadFileError(TOO_LARGE)
            since_record += len(chunk)
            yield chunk

    where = ""
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            format_name, chunks = recognize(
                without_mark(stack.enter_context(closing(unpacked(file, on_read))))
            )
            reader = import_module(f"{__name__}.{format_name}")
            if format_name == "posts_xml" and str(path) != "-":
                site = site or reader.site_in_name(Path(path))
            # A dump has gigabytes of other tables between its posts, so its reader keeps the limit itself.
            for located in reader.read(
                chunks if format_name == "mysql_dump" else within_limit(chunks), Reading(site, dates)
            ):
                since_record, where = 0, located[0]
                yield located
    except (BadFileError, csv.Error) as error:
        cause = TOO_LARGE if isinstance(error, csv.Error) else str(error)
        if where and not cause.startswith("line"):
            cause = f"after {where}, {cause}"
        raise SdmlError(
            f"Cannot read {file_name(path)}: {cause}{'' if cause.endswith('?') else '.'}"
        ) from None
    except OSError as error:
        raise SdmlError(f"Cannot read {file_name(path)}: {error.strerror}.") from None


def file_name(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else str(path)
