"""Settings of the model."""

from typing import Annotated

from msgspec import Meta

from sdml.settings.section import Section

Probability = Annotated[float, Meta(gt=0, lt=1)]


class ModelSettings(Section, frozen=True, kw_only=True):
    prior_spam: Probability = 0.01
    starter: bool = True
    unsure_from: Annotated[float, Meta(gt=0, le=0.5)] = 0.15
