from contextlib import closing

import pytest
from click.testing import CliRunner

from sdml.cli import cli
from sdml.post import Post
from sdml.settings.model import ModelSettings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage
from sdml.store.state.review import labels

HONEST = "I had the same error after the update, and {} sorted it out for me in a few minutes."


class Keeper:
    """Someone who keeps lists: the real commands, run in this process, and a scorer that stays up."""

    def __init__(self, sdml, storage):
        self.sdml, self.storage = sdml, storage
        self.model = CurrentModel(storage, ModelSettings())

    def __call__(self, *args, ok=True):
        done = CliRunner().invoke(
            cli, ["--config", *map(str, [self.sdml.config, *args])], catch_exceptions=False
        )
        assert (done.exit_code == 0) == ok, done.output
        return done

    def post(self, words, **fields):
        usual = {"site": "superuser.com", "id": 1, "kind": "answer", "reputation": 1}
        return Post(body=f"<p>{HONEST.format(words)}</p>", **usual | fields)

    def score(self, words, **fields):
        return self.model.get().score([self.post(words, **fields)], explain=True)[0]

    def clues(self, words, **fields):
        """The lists' clues, by kind."""
        starts = ("listed", "blocked", "watched", "allowed")
        return {clue.kind: clue for clue in self.score(words, **fields).clues if clue.kind.startswith(starts)}

    def label(self, words, label, id):
        with self.storage.state.write() as connection:
            labels.record(connection, self.post(words, id=id), label, who="ada")

    def load(self, **files):
        """Import SmokeDetector's files, given by name and text."""
        for name, text in files.items():
            (self.sdml.folder / f"{name}.txt").write_text(text, encoding="utf-8")
        return self("lists", "import", *(self.sdml.folder / f"{name}.txt" for name in files)).stdout


@pytest.fixture
def keeper(sdml):
    with closing(Storage(sdml.database)) as storage:
        yield Keeper(sdml, storage)
