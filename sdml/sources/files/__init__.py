"""Posts from files and pipes, as streams. Each format has a module, imported when that format is met."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from importlib import import_module
from pathlib import Path

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.sources.files.formats import recognize
from sdml.sources.files.guard import Guard
from sdml.sources.files.packing import HookFailed, Watched, unpacked
from sdml.sources.files.stream import as_utf8, without_mark
from sdml.sources.records import BadFileError, Located, Skipped
from sdml.sources.records.dates import DateOrder
from sdml.sources.records.exact import read_post
from sdml.sources.records.fields import RecordReader
from sdml.text.printable import printable

__all__ = ["Skipped", "file_name", "read_post", "read_posts", "read_records"]


def read_posts(
    path: Path | str, site: str | None = None, before_read: Callable[[], None] | None = None
) -> Iterator[Post | Skipped]:
    """One item for each record of a file, or of standard input for "-", in order, labelled or not.

    `before_read` is called before each read, which on a pipe may block. Every whole line is out by then.
    """
    for _, record in read_records(path, site, "drop", before_read=before_read):
        yield record if type(record) is Post or isinstance(record, Skipped | Post) else record.post


def read_records(
    path: Path | str,
    site: str | None = None,
    dates: DateOrder | None = None,
    on_read: Callable[[int], None] | None = None,
    before_read: Callable[[], None] | None = None,
) -> Iterator[Located]:
    """Each record with its place in the file. `site` is for the records that name none."""
    guard, piped = Guard(), str(path) == "-"
    try:
        with (
            nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file,
            closing(unpacked(Watched(file, before_read, on_read))) as content,
        ):
            format_name, chunks = recognize(without_mark(content))
            module = import_module(f"{__name__}.{format_name}")
            if format_name == "posts_xml":  # which declares its own encoding
                site = site or (None if piped else module.site_in_name(Path(path)))
                chunks = guard.chunks(chunks)
            # A dump has binary columns, and gigabytes of other tables, so its reader keeps the limit itself.
            elif format_name != "mysql_dump":
                chunks = as_utf8(guard.chunks(chunks))
            yield from guard.records(module.read(chunks, RecordReader(site, dates)))
    except HookFailed as failure:
        raise failure.error from None
    except BadFileError as error:
        cause = str(error) if str(error).endswith("?") else f"{error}."
        if guard.last_place and "line " not in cause:
            cause = f"after {guard.last_place}, {cause}"
        raise SdmlError(f"Cannot read {file_name(path)}: {cause}") from None
    except OSError as error:
        raise SdmlError(f"Cannot read {file_name(path)}: {error.strerror}.") from None


def file_name(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else printable(str(path))
