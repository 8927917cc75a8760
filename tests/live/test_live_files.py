"""Database files that are deleted, replaced or damaged, and who may read them."""

import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
from live_helpers import HAM_TITLE, SITE, spam

from sdml.store.database import Storage, StorageError
from sdml.store.state.charcoal import outbox

FILES = ("sdml.db", "sdml.corpus.db", "sdml.models.db")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("how", ["deleted", "moved over", "copied over"])
def test_a_file_that_changes_under_the_daemon_is_reported(rig, sdml, name, how):
    rig.start().scan(spam(10))
    post = rig.desk.stored(SITE, 10).post
    copies = sdml.folder / "copies"
    assert rig.command("backup", copies).succeeded
    if how == "deleted":
        (sdml.folder / name).unlink()
    else:
        (shutil.move if how == "moved over" else shutil.copyfile)(copies / name, sdml.folder / name)
    rig.run(rig.tick)
    assert f"{name} was {'deleted' if how == 'deleted' else 'replaced'}" in rig.problems["storage"]
    assert rig.healthz() == 503
    if name == "sdml.db":
        with pytest.raises(StorageError, match="nothing more is stored"):
            rig.desk.label(post, "spam", who="ada")


def test_status_tells_of_a_daemon_whose_database_has_gone(rig, sdml):
    rig.start()
    sdml.database.unlink()
    assert "deleted while it was in use" in rig.command("status").output
    for ending in ("-wal", "-shm"):
        sdml.database.with_name(f"sdml.db{ending}").unlink()
    assert "deleted or replaced" in sdml("status").stdout


def test_a_models_file_that_went_missing_between_runs_is_not_replaced_in_silence(rig, sdml):
    assert "missing" not in rig.command("status").output
    for file in sdml.folder.glob("sdml.models.db*"):
        file.unlink()
    assert "sdml.models.db had gone missing" in sdml("models").stderr
    assert "had gone missing" in rig.command("status").output
    rig.clock.sleep(8 * 86400)
    assert "missing" not in rig.command("status").output


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_never_backed_up_as_if_it_were_sound(rig, sdml, name):
    with closing(sqlite3.connect(sdml.folder / name)) as connection:
        [[page]] = connection.execute("SELECT max(rootpage) FROM sqlite_master")
    zero(sdml.folder / name, page - 1, 1)
    ending = rig.command("backup", sdml.folder / "copies")
    assert not ending.succeeded and f"{name} is damaged" in ending.output
    assert not [*sdml.folder.glob("*copies*"), *sdml.folder.glob(".sdml-backup*")]


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_scoring_with_a_damaged_model_gives_a_clear_error(rig, sdml, share):
    models = sdml.folder / "sdml.models.db"
    zero(models, 1 + int(share * models.stat().st_size / 4096), 40)
    ending = rig.command("score", sdml.write("posts.jsonl", [{"title": HAM_TITLE}]))
    assert not ending.succeeded and "sdml.models.db is damaged" in ending.output


def zero(path, first_page, pages):
    with path.open("r+b") as file:
        file.seek(4096 * first_page)
        file.write(bytes(4096 * pages))


def test_new_databases_and_backups_are_private(rig, sdml):
    sdml.remove_databases()
    assert rig.command("status").succeeded and rig.command("backup", sdml.folder / "copies").succeeded
    files = [folder / name for folder in (sdml.folder, sdml.folder / "copies") for name in FILES]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


@pytest.mark.parametrize("name", FILES)
def test_a_backup_creates_nothing_and_fails_only_for_a_file_that_once_existed(rig, sdml, name):
    (sdml.folder / name).rename(sdml.folder / "aside")
    assert rig.command("backup", sdml.folder / "first").succeeded
    assert {file.name for file in (sdml.folder / "first").iterdir()} == set(FILES) - {name}
    (sdml.folder / "aside").rename(sdml.folder / name)
    assert rig.command("status").succeeded
    (sdml.folder / name).unlink()
    ending = rig.command("backup", sdml.folder / "second")
    assert not ending.succeeded and name in ending.output
    assert not (sdml.folder / name).exists() and not (sdml.folder / "second").exists()


def test_a_restored_backup_sends_no_report_or_flag_again(rig, sdml):
    with closing(Storage(sdml.database)) as storage, storage.state.write() as connection:
        for action in "report", "flag", "tp":
            outbox.add(connection, "ada", action, spam(10), 0)
    assert rig.command("backup", sdml.folder / "copies").succeeded
    for folder, waiting in (sdml.folder, ["report", "flag", "tp"]), (sdml.folder / "copies", ["tp"]):
        with closing(Storage(folder / "sdml.db")) as storage, storage.state.read() as connection:
            assert [write.action for write in outbox.under_way(connection)] == waiting
