"""SmokeDetector's list files, from a disk or from an address."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.lists.imported import IMPORTED_LISTS
lazy from sdml.sources.transport import Http

MOST_BYTES = 32 << 20
SECONDS_A_FILE = 120
OWN = ""
# These need a DNS look-up for each link of each post, which sdml does not make.
DNS_LISTS = ("blacklisted_nses", "watched_nses", "blacklisted_cidrs", "watched_cidrs", "watched_asns")


class ListText(NamedTuple):
    name: str  # the file's
    source: str | None  # `OWN` for what `lists export` wrote; None for a list that is out of scope
    text: str = ""


def read_paths(paths: Iterable[Path]) -> Iterator[ListText]:
    """SmokeDetector's files are told by their names. In a folder, any other file is passed over."""
    for path in paths:
        if not path.is_dir():
            yield _read(path)
        elif inside := [file for file in sorted(path.iterdir()) if _is_smokedetectors(file)]:
            yield from map(_read, inside)
        else:
            raise SdmlError(f"{path} holds none of SmokeDetector's lists, such as bad_keywords.txt.")


def download(url: str) -> Iterator[tuple[ListText, bool]]:
    """Each of the six files, and whether the server said how long it is."""
    http = Http("The server of SmokeDetector's lists", timeout=SECONDS_A_FILE, most_bytes=MOST_BYTES)
    with http.session:
        for source in IMPORTED_LISTS:
            name = f"{source}.txt"
            reply = http.download(f"{url.rstrip('/')}/{name}", allow_redirects=True)
            if reply.status != 200:
                raise SdmlError(
                    f"{name} could not be fetched (HTTP {reply.status}). Check 'smokedetector.lists_url'."
                )
            delimited = "Content-Length" in reply.headers or "chunked" in reply.headers.get(
                "Transfer-Encoding", ""
            )
            yield ListText(name, source, _decoded(reply.content)), delimited


def _is_smokedetectors(path: Path) -> bool:
    return (path.suffix == ".txt" and path.stem in IMPORTED_LISTS) or path.stem in DNS_LISTS


def _read(path: Path) -> ListText:
    if path.stem in DNS_LISTS:
        return ListText(path.name, None)
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise SdmlError(f"{path} has more than {MOST_BYTES >> 20} MB, which is too much for a list.")
    text = _decoded(content)
    if path.stem in IMPORTED_LISTS:
        return ListText(path.name, path.stem, text)
    if text.strip() and not text.lstrip().startswith("{"):
        names = ", ".join(f"{source}.txt" for source in IMPORTED_LISTS)
        raise SdmlError(
            f"{path} is not from 'sdml lists export', and is not named as SmokeDetector's lists are: {names}."
        )
    return ListText(path.name, OWN, text)


def _decoded(content: bytes) -> str:
    """The files are UTF-8, but PowerShell's `>` writes UTF-16. A line with a bad byte is skipped later."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
