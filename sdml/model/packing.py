"""Models as bytes: MessagePack around raw arrays, so that loading runs no code."""

from typing import Any

import msgspec
import numpy as np


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_from_array)


def unpack[T](data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_to_array, ext_hook=lambda _, raw: raw)


def _from_array(array: np.ndarray) -> object:
    return array.dtype.str, array.shape, msgspec.msgpack.Ext(0, array.tobytes())


def _to_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, raw = packed
    # NumPy would copy an unaligned array on every search.
    return np.require(np.frombuffer(raw, dtype).reshape(shape), requirements="A")
