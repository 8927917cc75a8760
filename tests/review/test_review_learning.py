"""What a verdict teaches, through the commands. The posts are invented, and read as ordinary."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest

from sdml.post import Post

FIRST = "<p>I had the same error after the update. Reinstalling the driver fixed it for me. {}</p>"
SECOND = "<p>Check whether the service is running, then look at the log file for details. {}</p>"
DOMAIN = '<a href="https://quillomatic.example/guide">This guide</a> explains it.'
PHONE = "They answer on +1 415 555 0134."
WELL_KNOWN = '<a href="https://github.com/git/git">The source</a> explains it.'


def rival(contact):
    body = SECOND.format(contact)
    return {"site": "askubuntu.com", "id": 99, "kind": "answer", "body": body, "reputation": 1}


def scores(sdml, *posts):
    return sdml.json("score", sdml.write("probe.jsonl", posts), "--explain")


@pytest.mark.parametrize(("contact", "verdict"), [(DOMAIN, "spam"), (PHONE, "spam"), (WELL_KNOWN, "ham")])
def test_one_verdict_flags_the_same_rare_contact_in_other_words(office, sdml, contact, verdict):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(contact))
    assert scores(sdml, rival(contact))[0]["verdict"] != "spam"
    sdml("label", post.link, "spam")
    assert scores(sdml, rival(contact))[0]["verdict"] == verdict


def test_clearing_someone_who_reported_the_spam_does_not_clear_its_domain(office, sdml):
    spam = office.scan(1, kind="answer", body=FIRST.format(DOMAIN))
    report = office.scan(
        2, title="Please block this site", body="quillomatic.example is spam", reputation=900
    )
    sdml("label", spam.link, "spam")
    sdml("label", report.link, "ham")
    assert scores(sdml, rival(DOMAIN))[0]["verdict"] == "spam"


def test_repeating_undoing_or_reversing_a_verdict_leaves_no_trace(office, sdml):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(DOMAIN))

    def after(*labels):
        for label in labels:
            sdml("label", post.link, label)
        return scores(sdml, rival(DOMAIN), {"body": post.body})

    untouched, as_ham, as_spam = after(), after("ham"), after("spam")
    assert untouched != as_spam != as_ham
    assert after("spam") == as_spam
    assert after("ham") == as_ham
    assert after("other") == untouched
    assert after("spam", "none") == untouched


def test_a_verdict_belongs_to_the_text_that_was_judged(office, sdml):
    judged = office.scan(1, body=FIRST.format(DOMAIN))
    sdml("label", judged.link, "spam")
    office.scan(1, body="<p>Something else</p>")
    assert office.labels() == {}
    assert scores(sdml, rival(DOMAIN))[0]["verdict"] == "spam"
    office.scan(1, body=judged.body)
    assert office.labels() == {1: "spam"}


def test_a_verdict_outranks_an_imported_label_and_survives_training(office, sdml):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(DOMAIN))
    sdml("label", post.link, "spam")
    stored = {"site": post.site, "id": 1, "kind": "answer", "body": post.body, "label": "ham"}
    sdml("import", sdml.write("corpus.jsonl", [stored]))
    sdml("analyze")
    sdml("prepare")
    assert scores(sdml, rival(DOMAIN))[0]["verdict"] == "spam"


@pytest.mark.parametrize("imported", [False, True], ids=["new post", "post in the corpus"])
def test_a_verdict_taken_back_after_training_leaves_no_trace(office, sdml, imported):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(DOMAIN))
    corpus = [{"title": "Buy cheap pills", "label": "spam"}]
    corpus += [{"site": post.site, "id": 1, "kind": "answer", "body": post.body, "label": "ham"}] * imported
    sdml("import", sdml.write("corpus.jsonl", corpus))

    def probes():
        return scores(sdml, rival(DOMAIN), {"body": post.body})

    sdml("prepare")
    untouched = probes()
    sdml("label", post.link, "spam")
    sdml("prepare")
    assert probes() != untouched
    sdml("label", post.link, "none")
    assert probes() == untouched


def test_verdicts_count_with_a_model_that_was_prepared_beside_another_database(office, sdml, tmp_path):
    sdml("label", office.scan(1).link, "ham")
    sdml("import", sdml.write("corpus.jsonl", [{"title": "Buy cheap pills", "label": "spam"}]))
    sdml("prepare")
    elsewhere = type(sdml)(tmp_path / "elsewhere")
    shutil.copy(sdml.folder / "sdml.models.db", elsewhere.folder)
    with ExitStack() as closing:
        post = type(office)(elsewhere, closing).scan(2, body="<p>Glimmerquartz wobbles the frobnicator</p>")
    [before] = scores(elsewhere, {"body": post.body})
    elsewhere("label", post.link, "spam")
    assert scores(elsewhere, {"body": post.body})[0]["log_odds"] > before["log_odds"]


def test_a_verdict_reaches_the_running_daemon(office, sdml, network, until):
    post = office.scan(1, "ham", kind="answer", body=FIRST.format(DOMAIN))
    with subprocess.Popen(sdml.command("run"), stderr=subprocess.DEVNULL) as daemon:
        try:
            until(lambda: network.subscribers)
            sdml("label", post.link, "spam")
            fields = {"site": "askubuntu.com", "id": 99, "title": "Why does the service not start?"}
            network.publish(Post(**fields, body=SECOND.format(DOMAIN), reputation=1))
            until(lambda: [flag["id"] for flag in sdml.json("flags")] == [99])
        finally:
            daemon.terminate()
