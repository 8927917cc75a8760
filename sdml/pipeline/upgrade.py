"""Rebuilding a user's model from their corpus when the release, or the setting `starter`, has changed."""

import sys

from sdml.model.artifact import ModelRecord
from sdml.settings.model import ModelSettings
from sdml.store.current import CurrentModel, suits
from sdml.store.database import Storage
from sdml.store.models import prepared
from sdml.store.models.starter import load_starter


def current_model(storage: Storage, settings: ModelSettings) -> CurrentModel:
    """The model to score with. Every command that scores starts here."""
    if _outdated(storage, settings):
        _rebuild(storage, settings)
    return CurrentModel(storage, settings)


def _outdated(storage: Storage, settings: ModelSettings) -> ModelRecord | None:
    with storage.models.read() as connection:
        active = prepared.active_record(connection)
    # The starter alone needs no building, and installs itself.
    if not active or (active.starter_alone and settings.starter) or suits(active, settings):
        return None
    return active


def _rebuild(storage: Storage, settings: ModelSettings) -> None:
    from sdml.pipeline.analyze import training_lock
    from sdml.pipeline.prepare import Refused, prepare

    with training_lock(storage, wait=True):
        if not (active := _outdated(storage, settings)):
            return  # another process has just done it
        print(
            f"Rebuilding model {active.id} from your corpus, for this release and these settings.",
            file=sys.stderr,
        )
        try:
            # With no starter there is nothing else to score with, so any model is better than none.
            prepare(storage, settings, force=not settings.starter)
        except Refused as refusal:
            print(f"{refusal}\nThe starter model is used meanwhile.", file=sys.stderr)
        if _outdated(storage, settings):
            with storage.models.write() as connection:
                usable = (each for each in prepared.records(connection) if suits(each, settings))
                prepared.activate(
                    connection,
                    (next(usable, None) or prepared.save_starter_alone(connection, load_starter())).id,
                )
                prepared.release(connection)
