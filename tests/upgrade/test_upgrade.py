"""Today's code opens the databases of release 0.1.0. `write_0_1_0.py` wrote them, and what 0.1.0 showed."""

import json
import select
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from sdml.cli import cli
from sdml.pipeline.analyze import training_lock
from sdml.pipeline.upgrade import current_model
from sdml.review.service import review_service
from sdml.settings.load import load_settings
from sdml.store.database import Storage


@pytest.fixture
def shown(sdml):
    sdml.remove_databases()
    sdml.configure(model={"starter": False}, web={"listen": "127.0.0.1:0"})
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        for member in archive:
            (sdml.folder / member.name).write_bytes(archive.extractfile(member).read())
    return json.loads((sdml.folder / "shown.json").read_text())


def assert_kept(now, then, but=()):
    """Later releases may add keys."""
    then = [{key: value for key, value in each.items() if key not in but} for each in then]
    assert [{key: each[key] for key in old} for each, old in zip(now, then, strict=True)] == then


def scores(sdml, posts):
    return sdml.json("score", sdml.write("posts.jsonl", posts), "--explain")


def test_flags_labels_lists_and_the_corpus_are_all_there(sdml, shown):
    assert_kept(sdml.json("flags", "--unsure", "--withdrawn", "--missed"), shown["flags"])
    assert_kept(sdml.json("lists"), shown["lists"], but=["value"])
    assert_kept([json.loads(line) for line in sdml("export").stdout.splitlines()], shown["corpus"])
    with closing(sqlite3.connect(sdml.database)) as database:
        log = database.execute("SELECT id, label, who, at FROM verdicts ORDER BY revision").fetchall()
    assert list(map(list, log)) == shown["labels"]
    assert_kept(sdml.json("models"), shown["models"], but=["held_out"])


def test_the_own_model_its_labels_and_every_list_entry_still_score(sdml, shown):
    corpus = [post for post in shown["corpus"] if "body" in post]
    repeated = {"body": "<p>It was fixed by https://quiet-offer.com for me.</p>", "reputation": 1}
    again, *results = scores(sdml, [repeated, *corpus, *(post for *_, post in shown["entries"])])
    assert [result["verdict"] for result in results[: len(corpus)]] == [post["label"] for post in corpus]
    assert again["verdict"] == "spam"
    lost = [
        (action, kind, value)
        for (action, kind, value, _), result in zip(shown["entries"], results[len(corpus) :], strict=True)
        if not any(clue["kind"].startswith(f"{action}ed {kind}") for clue in result["clues"])
    ]
    assert lost == []
    [active] = [model for model in sdml.json("models") if model["active"]]
    assert (active["starter"], active["spam"], active["ham"]) == (None, 21, 200)


def test_every_entry_can_be_taken_off_in_the_words_that_added_it(sdml, shown):
    for _, kind, value, _ in shown["entries"]:
        done = CliRunner().invoke(cli, ["--config", str(sdml.config), "unlist", kind, value])
        assert done.exit_code == 0, done.output
    assert sdml.json("lists") == []


def test_the_page_finds_the_old_posts_and_shows_who_judged_them(sdml, shown):
    settings = load_settings(sdml.config)
    with (
        closing(Storage(sdml.database)) as storage,
        review_service(settings, storage, current_model(storage, settings.model), {}, None) as url,
    ):
        queue = requests.get(url).text
        for flag in shown["flags"]:
            waits = flag["verdict"] == "spam" and not flag["label"]
            assert (f"superuser.com/{flag['id']}" in queue) == waits
        for query in {"domain": "quiet-offer.com"}, {"text": "user5001"}, {"text": '"fixed by"'}:
            assert "/posts/superuser.com/5001" in requests.get(f"{url}search", query).text
        assert "Zoë" in requests.get(f"{url}posts/superuser.com/5004").text
        assert requests.get(f"{url}dashboard").ok


def test_a_backup_taken_after_installing_is_still_in_the_old_format(sdml, shown):
    def contents(folder):
        for file in sorted(folder.glob("*.db")):
            with closing(sqlite3.connect(file)) as database:
                yield database.execute("SELECT * FROM alembic_version, sqlite_master").fetchall()

    before = list(contents(sdml.folder))
    sdml("backup", sdml.folder / "copies")
    assert list(contents(sdml.folder)) == list(contents(sdml.folder / "copies")) == before


def test_with_the_default_starter_the_rebuild_is_foretold_announced_at_once_and_done(sdml, shown):
    def model_check():
        return next(line for line in sdml("doctor", ok=False).stdout.splitlines() if " model " in line)

    sdml.configure(model={"starter": True})
    # The archive has no room for a model on top of the starter, so its own is marked as one.
    with closing(sqlite3.connect(sdml.folder / "sdml.models.db")) as models, models:
        models.execute("UPDATE models SET record = json_set(record, '$.starter', 'of 0.1.0')")
    assert (advice := model_check()).startswith("warning") and "will be rebuilt" in advice
    command = sdml.command("score", sdml.write("posts.jsonl", shown["corpus"][:1]))
    with closing(Storage(sdml.database)) as storage, training_lock(storage):
        scoring = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        spoke_while_waiting, *_ = select.select([scoring.stderr], [], [], 60)
    assert "Rebuilding" in scoring.communicate()[1] and spoke_while_waiting and scoring.returncode == 0
    [active] = [model for model in sdml.json("models") if model["active"]]
    assert active["starter"] not in (None, "of 0.1.0") and (active["spam"], active["ham"]) == (21, 200)
    assert model_check().startswith("ok")
