"""Posts from files and pipes, as streams. Each format has a module, imported when that format is met."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from importlib import import_module
from pathlib import Path

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.sources.files.dates import DateOrder
from sdml.sources.files.fields import Reading
from sdml.sources.files.formats import recognize
from sdml.sources.files.guard import Guard
from sdml.sources.files.records import BadFileError, Located, Skipped
from sdml.sources.files.stream import unpacked, without_mark
from sdml.text.printable import printable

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
    guard, piped = Guard(), str(path) == "-"
    try:
        with (
            nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file,
            closing(unpacked(file, on_read)) as content,
        ):
            format_name, chunks = recognize(without_mark(content))
            reader = import_module(f"{__name__}.{format_name}")
            if format_name == "posts_xml" and not piped:
                site = site or reader.site_in_name(Path(path))
            # A dump has gigabytes of other tables around its posts, so its reader keeps the limit itself.
            if format_name != "mysql_dump":
                chunks = guard.chunks(chunks)
            yield from guard.records(reader.read(chunks, Reading(site, dates)))
    except BadFileError as error:
        cause = str(error) if str(error).endswith("?") else f"{error}."
        if guard.last_place and "line " not in cause:
            cause = f"after {guard.last_place}, {cause}"
        raise SdmlError(f"Cannot read {file_name(path)}: {cause}") from None
    except OSError as error:
        raise SdmlError(f"Cannot read {file_name(path)}: {error.strerror}.") from None


def file_name(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else printable(str(path))
