import pytest

from sdml.post import Post
from sdml.settings.model import ModelSettings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The scorer that a new user gets."""
    storage = Storage(tmp_path_factory.mktemp("starter") / "sdml.db")
    yield CurrentModel(storage, ModelSettings()).get()
    storage.close()


@pytest.fixture(scope="session")
def judge(starter):
    return lambda **fields: starter.score([Post(**fields)], explain=True)[0]


@pytest.fixture
def own(sdml):
    """The command, with no starter."""
    sdml.remove_databases()
    sdml.configure(model={"starter": False})
    return sdml
