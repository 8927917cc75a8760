"""What a label teaches across commands, models and installations. The posts are invented."""

import json
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from msgspec.structs import asdict

from sdml.post import Post
from sdml.store.state.review import labels

FIRST = "<p>I had the same error after the update. Reinstalling the driver fixed it for me. {}</p>"
SECOND = "<p>Check whether the service is running, then look at the log file for details. {}</p>"
DOMAIN = '<a href="https://quillomatic.example/guide">This guide</a> explains it.'
PHONE = "They answer on +1 415 555 0134."
PILLS = Post(title="Buy cheap pills", label="spam")


def rival(contact):
    return Post(site="askubuntu.com", id=99, kind="answer", body=SECOND.format(contact), reputation=1)


def scores(office, *posts):
    """As a new process gives them."""
    return office.desk().model.get().score(posts, explain=True)


def label(office, post, label):
    office.desk().label(post, label, who="ann")


def train(sdml, *posts):
    sdml("import", sdml.write("corpus.jsonl", map(asdict, posts)))
    sdml("prepare")


@pytest.fixture
def missed(office):
    return office.scan(1, "ham", kind="answer", body=FIRST.format(DOMAIN))


@pytest.fixture
def elsewhere(office, sdml, tmp_path, new_databases):
    other = type(sdml)(tmp_path / "elsewhere")
    shutil.copytree(new_databases, other.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.toml"))
    with ExitStack() as closing:
        yield type(office)(other, closing)


def test_one_label_flags_the_same_number_in_other_words(office, sdml):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(PHONE))
    sdml("label", post.link, "spam")
    [score] = sdml.json("score", sdml.write("probe.jsonl", [asdict(rival(PHONE))]), "--explain")
    assert score["verdict"] == "spam"
    clues = [(clue["kind"], clue["text"]) for clue in score["clues"]]
    assert ("phone in confirmed spam", "4155550134") in clues


def test_repeating_undoing_or_reversing_a_label_leaves_no_trace(office, missed):
    def after(*labels):
        for each in labels:
            label(office, missed, each)
        return scores(office, rival(DOMAIN), Post(body=missed.body))

    untouched, as_ham, as_spam = after(), after("ham"), after("spam")
    assert untouched != as_spam != as_ham
    assert after("spam") == as_spam
    assert after("ham") == as_ham
    assert after("other") == untouched
    assert after("spam", None) == untouched


def test_a_label_goes_on_teaching_the_text_that_was_judged(office, missed):
    label(office, missed, "spam")
    office.scan(1, body="<p>Something else</p>")
    assert office.labels() == {}
    assert scores(office, rival(DOMAIN))[0].verdict == "spam"


@pytest.mark.parametrize("imported", [False, True], ids=["new post", "ham in the corpus"])
def test_a_label_survives_training_and_can_still_be_taken_back(office, sdml, missed, imported):
    probes = rival(DOMAIN), Post(body=missed.body)
    train(sdml, PILLS, *[Post(**asdict(missed) | {"label": "ham"})] * imported)
    untouched = [score.log_odds for score in scores(office, *probes)]
    label(office, missed, "spam")
    sdml("prepare")
    assert [score.verdict for score in scores(office, *probes)] == ["spam", "spam"]
    label(office, missed, None)
    assert [score.log_odds for score in scores(office, *probes)] == pytest.approx(untouched, abs=1e-4)


def test_a_prepared_model_remembers_the_corpus_spam_and_learns_on_beside_other_labels(
    office, sdml, elsewhere
):
    spam = Post(site="superuser.com", id=1, kind="answer", body=FIRST.format(""), label="spam")
    label(office, office.scan(3), "ham")
    train(sdml, spam)
    shutil.copy(sdml.folder / "sdml.models.db", elsewhere.sdml.folder)
    [repost] = scores(elsewhere, Post(body=spam.body))
    assert repost.verdict == "spam"
    assert spam.link in [clue.text for clue in repost.clues]

    label(elsewhere, elsewhere.scan(1, kind="answer", body=spam.body), "other")
    [overruled] = scores(elsewhere, Post(body=spam.body))
    assert spam.link not in [clue.text for clue in overruled.clues]


def test_exported_labels_teach_the_same_elsewhere(office, sdml, missed, elsewhere):
    cleared, other, taken_back = map(office.scan, (2, 3, 4))
    for post, each in [(missed, "spam"), (cleared, "ham"), (other, "other"), (taken_back, "spam")]:
        label(office, post, each)
    label(office, taken_back, None)
    exported = sdml("export", "--labels").stdout
    rows = [(row["id"], row["label"], row["labelled_by"]) for row in map(json.loads, exported.splitlines())]
    assert rows == [(1, "spam", "ann"), (2, "ham", "ann")]

    elsewhere.sdml("import", "-", input=exported * 2)
    assert elsewhere.sdml("export", "--labels").stdout == exported
    probes = rival(DOMAIN), Post(title=cleared.title, body=cleared.body)
    assert scores(elsewhere, *probes) == scores(office, *probes)

    with office.desk().storage.state.write() as connection:
        labels.record(connection, taken_back, "spam", who="Charcoal", source="charcoal")
    assert sdml("export", "--labels").stdout == exported


def test_a_label_from_another_process_looks_back_and_reaches_the_running_daemon(
    office, sdml, missed, network, until
):
    office.scan(2, "ham", kind="answer", body=SECOND.format(DOMAIN))
    with subprocess.Popen(sdml.command("run"), stderr=subprocess.DEVNULL) as daemon:
        try:
            until(lambda: network.subscribers)
            label(office, missed, "spam")
            fields = {"site": "askubuntu.com", "id": 99, "title": "Why does the service not start?"}
            network.publish(Post(**fields, body=f"<p>It exits at once. {DOMAIN}</p>", reputation=1))
            until(lambda: {flag["id"] for flag in sdml.json("flags")} == {2, 99})
        finally:
            daemon.terminate()
