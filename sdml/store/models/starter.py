"""The starter model that ships in the package: hashed token counts, single words and weights."""

import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdml.model.artifact import Starter
from sdml.model.counts.tables import Table
from sdml.model.packing import pack, unpack

STARTER_FILE = Path(__file__).parents[2] / "starter.msgpack.xz"


def starter_version() -> str:
    """Differs between builds. An xz file ends with its checksum and sizes."""
    with STARTER_FILE.open("rb") as file:
        file.seek(-40, 2)
        return file.read(12).hex()


def load_starter() -> Starter:
    return _map_tables(unpack(lzma.decompress(STARTER_FILE.read_bytes()), Starter), squeeze=False)


def save_starter(starter: Starter) -> None:
    STARTER_FILE.write_bytes(lzma.compress(pack(_map_tables(starter, squeeze=True))))


def _map_tables(starter: Starter, *, squeeze: bool) -> Starter:
    """Tables compress to half the size as gaps between keys and as columns of narrow numbers."""

    def convert(table: Table) -> Table:
        counts = table.values.ndim == 2
        if squeeze:
            gaps = np.diff(table.keys, prepend=np.uint64(0)).astype("<u8").view(np.uint8).reshape(-1, 8).T[:5]
            narrow = np.min_scalar_type(table.values.max(initial=0)) if counts else np.float16
            return Table(gaps, table.values.T.astype(narrow))
        keys = sum(plane.astype(np.uint64) << np.uint64(8 * byte) for byte, plane in enumerate(table.keys))
        return Table(np.cumsum(keys), table.values.T.astype(np.int32 if counts else np.float32, order="C"))

    counts, tokens = (
        {name: convert(table) for name, table in tables.items()}
        for tables in (starter.vocabulary.counts, starter.fit.tokens)
    )
    return replace(
        starter,
        vocabulary=replace(starter.vocabulary, counts=counts),
        fit=replace(starter.fit, tokens=tokens),
    )
