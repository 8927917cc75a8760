"""A live spam detector for the Stack Exchange network."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdml.errors import SdmlError
    from sdml.model.score import Clue, Score
    from sdml.scoring.detector import Detector

__version__ = "0.2.0"
__all__ = ["Clue", "Detector", "Score", "SdmlError"]

# Imported when first asked for, because every command passes through here and `Detector` brings in NumPy.
_HOMES = {
    "Clue": "model.score",
    "Detector": "scoring.detector",
    "Score": "model.score",
    "SdmlError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sdml' has no attribute {name!r}")
    return getattr(import_module(f"sdml.{_HOMES[name]}"), name)
