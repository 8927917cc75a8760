"""Files into the corpus, and the corpus out again."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from sdml.errors import SdmlError
from sdml.pipeline.judged import import_labels
from sdml.pipeline.merging import Entry, entries, merge
from sdml.pipeline.tally import Tally
from sdml.post import Label, Post
from sdml.progress import progress
from sdml.sources.files import file_name, read_records
from sdml.sources.records import JudgedRecord, Located, Survivor
from sdml.sources.records.dates import DateOrder
from sdml.store.corpus import labelled
from sdml.store.corpus.staging import staging
from sdml.store.database import Storage

_decode_entry = msgspec.json.Decoder(Entry).decode


class Import:
    """One run of `sdml import`. The corpus is not touched until every file has been read to its end."""

    def __init__(self, *, label: Label | None, site: str | None, dates: DateOrder | None) -> None:
        self._label, self._site, self._dates = label, site, dates
        self._presumed = self._kept_own_label = 0
        self._judged: list[JudgedRecord] = []

    def run(self, paths: Sequence[Path], storage: Storage) -> Tally:
        tally = Tally()
        # A database that cannot be used should say so now, not after minutes of reading.
        with storage.corpus.read():
            pass
        with staging() as staged:
            for path in paths:
                found = entries(self._records(path), tally)
                try:
                    staged.add((entry.key, msgspec.json.encode(entry)) for entry in found)
                except SdmlError as error:
                    raise SdmlError(f"{error} Nothing was imported.") from None
            if tally.skipped and not staged.count:
                raise SdmlError(f"No record could be imported.\n{tally}")
            with progress("Storing", staged.count, "records") as advance:
                for batch in staged.batches():
                    with storage.corpus.write() as connection:
                        merge(connection, _decoded(batch, advance), tally)
        import_labels(storage, [(each.post, each.who, each.at) for each in self._judged])
        tally.notes += self._notes()
        return tally

    def _records(self, path: Path) -> Iterator[Located]:
        name = file_name(path)
        size = path.stat().st_size if path.is_file() else 0
        with progress(f"Reading {Path(name).name}", size >> 10, "KiB") as advance:
            for where, record in read_records(path, self._site, self._dates, _in_kibibytes(advance)):
                if isinstance(record, Survivor):
                    if not record.post.site:
                        raise SdmlError(f"Which site is {name} from? Add --site HOST.")
                    self._presumed += not self._label
                    record = record.post if self._label else record
                elif isinstance(record, JudgedRecord):
                    self._judged.append(record)
                    self._kept_own_label += self._label not in (None, record.post.label)
                if self._label and isinstance(record, Post):
                    self._kept_own_label += record.label not in (None, self._label)
                    record = msgspec.structs.replace(record, label=record.label or self._label)
                yield f"{name}, {where}", record

    def _notes(self) -> Iterator[str]:
        if self._judged:
            yield f"{len(self._judged):,} posts name who judged them, and also count as labels."
        if self._presumed:
            yield (
                f"{self._presumed:,} posts from a data dump or the API have no label. "
                "They count as ham, since moderators let them stand; --label overrides that."
            )
        if self._kept_own_label:
            yield f"{self._kept_own_label:,} posts kept their own label: --label is for those that have none."


def export(storage: Storage, output: BinaryIO) -> None:
    with storage.corpus.read() as connection:
        for post in labelled.all_posts(connection):
            fields = {
                name: value for name, value in msgspec.structs.asdict(post).items() if value is not None
            }
            output.write(msgspec.json.encode(fields) + b"\n")


def _decoded(batch: Iterator[bytes], advance: Callable[[int], None]) -> Iterator[Entry]:
    count = 0
    for record in batch:
        count += 1
        yield _decode_entry(record)
    advance(count)


def _in_kibibytes(advance: Callable[[int], None]) -> Callable[[int], None]:
    """Codecs read a little at a time, and a progress bar is too slow to hear of each read."""
    unreported = 0

    def on_read(size: int) -> None:
        nonlocal unreported
        unreported += size
        if unreported >= 1 << 20:
            advance(unreported >> 10)
            unreported %= 1 << 10

    return on_read
