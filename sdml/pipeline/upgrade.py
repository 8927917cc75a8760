"""Rebuilding a user's model from their corpus when the release, or the setting `starter`, has changed."""

import sys

from sdml.model.artifact import ModelRecord
from sdml.settings.model import ModelSettings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.models import prepared
from sdml.store.models.prepared import suits
from sdml.store.models.starter import load_starter
lazy from sdml.pipeline.analyze import training_lock
lazy from sdml.pipeline.prepare import Refused, prepare
lazy from sdml.store.corpus import analysis


def current_model(storage: Storage, settings: ModelSettings) -> CurrentModel:
    """The model to score with. Every command that scores starts here."""
    if active := _outdated(storage, settings):
        # Said first, since the rebuild may have to wait for a refresh to end.
        print(
            f"Rebuilding model {active.id} from your corpus, for this release and these settings.",
            file=sys.stderr,
        )
        _rebuild(storage, settings)
    return CurrentModel(storage, settings)


def will_rebuild(storage: Storage, settings: ModelSettings) -> bool:
    """Whether `current_model` will replace the active model, and has something to build from."""
    if not _outdated(storage, settings):
        return False
    with storage.corpus.read() as connection:
        posts, _ = analysis.extent(connection, 0)
    return settings.starter or posts > 0


def _outdated(storage: Storage, settings: ModelSettings) -> ModelRecord | None:
    with storage.models.read() as connection:
        active = prepared.active_record(connection)
    # The starter alone needs no building, and installs itself.
    if not active or (active.starter_alone and settings.starter) or suits(active, settings):
        return None
    return active


def _rebuild(storage: Storage, settings: ModelSettings) -> None:
    with training_lock(storage, wait=True):
        if not _outdated(storage, settings):
            return  # another process has just done it
        try:
            # With no starter there is nothing else to score with, so any model is better than none.
            prepare(storage, settings, force=not settings.starter)
        except Refused as refusal:
            print(f"{refusal}\nThe starter model is used meanwhile.", file=sys.stderr)
        if _outdated(storage, settings):
            with storage.models.write() as connection:
                newest = prepared.newest_suitable(connection, settings)
                if not newest and settings.starter:
                    newest = prepared.save_starter_alone(connection, load_starter())
                if newest:
                    prepared.activate(connection, newest.id, settings)
