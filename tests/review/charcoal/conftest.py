import pytest

from sdml.demo.chat import ChatStandIn
from sdml.demo.metasmoke_writes import Volunteer
from sdml.store.credentials import Credentials, MetasmokeAccount


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("sdml.sources.frames.POLL_SECONDS", 0.02)


@pytest.fixture
def chat(sdml):
    with ChatStandIn() as stand_in:
        account = {"email": stand_in.email, "password": stand_in.password, "privileged": [42]}
        sdml.configure(
            chat={"room": stand_in.room, "url": stand_in.url, "login_url": stand_in.url, **account}
        )
        yield stand_in


@pytest.fixture
def connect(sdml, metasmoke):
    """Gives an operator a write token, as `connect metasmoke` does, and returns their metasmoke account."""

    def connected(name, sends_labels_after=None):
        volunteer = Volunteer(100 + len(metasmoke.writes.volunteers), name)
        metasmoke.writes.approve(volunteer)
        account = MetasmokeAccount(
            token=volunteer.token, user_id=volunteer.id, username=name, sends_labels_after=sends_labels_after
        )
        Credentials(sdml.database).connect(name, account)
        return volunteer

    return connected
