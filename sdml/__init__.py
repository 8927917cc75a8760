"""A live spam detector for the Stack Exchange network."""

# Every command passes through here, and `Detector` brings in NumPy.
lazy from sdml.errors import SdmlError
lazy from sdml.model.score import Clue, Score
lazy from sdml.scoring.detector import Detector

__version__ = "0.6.0"
__all__ = ["Clue", "Detector", "Score", "SdmlError"]
