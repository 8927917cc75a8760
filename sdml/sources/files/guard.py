"""Stopping a file that goes on and on without giving a post."""

from collections.abc import Iterator

from sdml.sources.records import MAX_BARREN, MAX_RECORD_BYTES, TOO_LARGE, BadFileError, Located, Skipped


class Guard:
    """Watches the chunks that go into a reader and the records that come out."""

    def __init__(self) -> None:
        self.last_place = ""
        self._bytes = self._lines = 0

    def chunks(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._bytes += len(chunk)
            yield chunk
            # The reader wants more, so unless a record has reset the count, this chunk gave none.
            if self._bytes:
                self._lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
                if self._bytes > MAX_RECORD_BYTES or self._lines > MAX_BARREN:
                    raise BadFileError(TOO_LARGE)

    def records(self, records: Iterator[Located]) -> Iterator[Located]:
        unusable = 0
        for located in records:
            self._bytes = self._lines = 0
            self.last_place, record = located
            unusable = unusable + 1 if isinstance(record, Skipped) else 0
            if unusable > MAX_BARREN:
                raise BadFileError(
                    f"the limit of {MAX_BARREN:,} unusable records in a row is passed: {record}"
                )
            yield located
