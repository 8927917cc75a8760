"""The API's replies for posts that were edited, deleted, migrated, merged or staged. All are invented."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_helpers import HAM_BODY, SITE, SPAM_BODY, answer, ham, query, spam
from msgspec.structs import replace

from sdml.clock import DAY, HOUR, MINUTE
from sdml.live import harvest
from sdml.model import edits
from sdml.model.score import Clue, Score
from sdml.post import Post
from sdml.store.corpus import labelled

NEWCOMER = Post(author="Offers4U", author_id=77, account_id=7700, reputation=1)
LONG_BODY = "".join(
    f"<p>On try {n}, cron ran the script with another path, and it failed.</p>\n" for n in range(9)
)
VETERANS = ham(10, body=LONG_BODY, author="Ada", author_id=5, account_id=500, reputation=20_000)
VANDALISED = replace(VETERANS, body=LONG_BODY + SPAM_BODY)


def revision_requests(stand_in):
    return sum("revisions" in request.path for request in stand_in.api.requests)


@pytest.mark.parametrize("seen_before", [True, False])
def test_a_new_users_edit_is_judged_as_their_own_text(rig, stand_in, seen_before):
    rig.start().scan(ham(5000))
    (rig.scan if seen_before else stand_in.add)(VETERANS)
    row = rig.scan(VANDALISED, editor=NEWCOMER)
    [clue] = [clue for clue in json.loads(row["clues"]) if clue["kind"] == edits.CLUE]
    assert (row["verdict"], row["author"], row["account_id"]) == ("spam", "Ada", 500)
    assert clue["text"].startswith("Offers4U: Keto Burn Max") and "cron" not in clue["text"]
    assert revision_requests(stand_in) == (not seen_before)
    assert rig.desk.read(SITE, 10)[1].p_spam == pytest.approx(row["p_spam"]), "the page has the same score"
    hidden = replace(VANDALISED, body=VANDALISED.body.replace("try 1", "attempt 1"))
    assert edits.CLUE in rig.scan(hidden, editor=NEWCOMER)["clues"]
    assert rig.scan(VETERANS)["verdict"] == "ham" and rig.logged("withdrawn")


@pytest.mark.parametrize(
    ("edited", "editor"),
    [
        (VANDALISED, None),
        (VANDALISED, replace(NEWCOMER, reputation=900)),
        (replace(VETERANS, body=LONG_BODY.replace("failed", "stopped")), NEWCOMER),
    ],
    ids=["the owner's", "an established user's", "a change of wording"],
)
def test_other_edits_cost_no_request_and_are_judged_with_their_post(rig, stand_in, edited, editor):
    stand_in.add(VETERANS)
    assert rig.start().scan(edited, editor=editor)["edit"] is None
    assert revision_requests(stand_in) == 0


def test_an_owners_standing_cannot_excuse_what_is_spam_from_its_editor():
    excused = Score(0.1, 0.9, -2.2, "ham", (Clue("reputation", "", -6.0),))
    score = edits.with_edit(excused, Score(0.99, 0.01, 4.6, "spam"), edits.Edit(added="<p>Buy</p>"))
    assert (score.verdict, round(score.p_spam, 2)) == ("spam", 0.99)
    assert score.clues[0] == Clue(edits.CLUE, "anonymous: Buy", pytest.approx(6.8))


def test_a_post_is_still_scanned_if_its_revisions_cannot_be_had(rig, stand_in):
    rig.start().scan(ham(5000))
    stand_in.add(VETERANS)
    stand_in.faults.extend(["strip encoding", "html"])
    assert rig.scan(VANDALISED, editor=NEWCOMER)["stage"] == "full" and rig.logged("no revisions")


@given(
    st.integers(3, 57),
    st.lists(st.sampled_from(["buy", "pills", '<a href="//x.example">w3</a>']), min_size=1),
)
def test_the_added_text_is_exactly_what_was_inserted(place, inserted):
    words = [f"w{number}" for number in range(60)]
    before, after = (f"<p>{' '.join(each)}</p>" for each in (words, words[:place] + inserted + words[place:]))
    assert edits.added_text(before, after) == f"<p> {' '.join(inserted)} </p>"


def test_spam_edited_in_with_no_event_is_found_after_the_grace_period(rig, stand_in):
    rig.start().scan(ham(10))
    stand_in.add(spam(10), active=False)
    rig.run(10 * MINUTE)
    assert rig.row(spam(10))["flagged_at"]


def test_a_post_that_the_api_shows_late_is_tried_again_and_never_called_deleted(rig, stand_in):
    frame = stand_in.add(spam(10))
    stand_in.delete(spam(10))
    rig.start().send(frame)
    rig.run(30)
    assert not rig.row(spam(10))["deleted"]
    stand_in.add(spam(10))
    rig.run(2 * MINUTE)
    assert (rig.row(spam(10))["stage"], rig.row(spam(10))["deleted"]) == ("full", False)


def test_a_deleted_question_takes_its_answers_with_it_and_undeleting_raises_no_second_flag(rig, stand_in):
    rig.start().scan(question := ham(10))
    rig.scan(advert := answer(11, 10, SPAM_BODY))
    stand_in.delete(question)
    rig.run(5 * MINUTE)
    assert rig.row(question)["deleted"] and rig.row(advert)["deleted"]
    stand_in.add(question)
    assert not rig.scan(advert)["deleted"] and len(rig.logged("flag")) == 1


def test_a_deleted_account_changes_nothing_about_its_posts(rig):
    rig.start().scan(spam(10, author="Offers4U", author_id=77))
    assert rig.scan(spam(10, author="user77", reputation=None))["verdict"] == "spam"
    assert len(rig.logged("flag")) == 1


def test_a_migrated_thread_is_gone_from_one_site_and_scanned_on_the_other(rig, stand_in):
    rig.start().scan(question := ham(10))
    rig.scan(advert := answer(11, 10, SPAM_BODY))
    stand_in.network.migrate(question, moved := ham(900, site="askubuntu.com"), now=rig.clock.true)
    rig.scan(moved_advert := answer(901, 900, SPAM_BODY, site=moved.site))
    rig.run(5 * MINUTE)
    assert [rig.row(post)["deleted"] for post in (question, advert, moved, moved_advert)] == [1, 1, 0, 0]
    assert rig.row(moved_advert)["verdict"] == "spam"


def test_an_answer_that_a_merge_moves_keeps_its_one_flag(rig, stand_in):
    rig.start().scan(ham(10))
    rig.scan(ham(20))
    rig.scan(advert := answer(21, 10, SPAM_BODY))
    stand_in.delete(advert)
    rig.scan(replace(advert, question_id=20))
    rig.run(HOUR)
    row = rig.row(advert)
    assert (row["question_id"], row["deleted"], len(rig.logged("flag"))) == (20, False, 1)


def test_the_staging_ground_is_scanned_live_after_a_gap_and_by_link(rig, stand_in):
    announced, missed = (spam(id, site="stackoverflow.com") for id in (10, 11))
    rig.start().scan(announced, staged=True)
    stand_in.add(missed, staged=True)
    rig.drop_feed()
    rig.run(10 * MINUTE)
    for row in map(rig.row, (announced, missed)):
        assert (row["stage"], row["verdict"], row["deleted"]) == ("full", "spam", False)
    assert '"verdict":"spam"' in rig.command("score", "--json", "stackoverflow.com/staging-ground/11").output


def test_an_answer_is_scored_with_its_thread(rig, monkeypatch):
    rig.start().scan(ham(10))
    scorer, threads = type(rig.desk.model.get()), []
    score = scorer.score
    monkeypatch.setattr(
        scorer, "score", lambda *args, **how: threads.extend(how["threads"]) or score(*args, **how)
    )
    rig.scan(answer(11, 10, "<p>Set the path.</p>"))
    assert HAM_BODY in {post.body for post in threads}


def test_only_unflagged_survivors_with_votes_or_reputation_become_ham(rig, stand_in):
    upvoted, established, unproven = ham(10), answer(11, 10, reputation=900), answer(12, 10)
    flagged, deleted = answer(13, 10, SPAM_BODY), answer(14, 10, reputation=900)
    for post, votes in ((upvoted, 2), (established, 0), (unproven, 0), (flagged, 5)):
        stand_in.add(post, votes=votes)
    rig.tick = 3 * HOUR
    rig.start().scan(deleted, votes=5)
    stand_in.delete(deleted)
    rig.run(3.5 * DAY)
    with rig.storage.corpus.read() as connection:
        assert {(post.id, post.label) for post in labelled.all_posts(connection)} == {
            (10, "ham"),
            (11, "ham"),
        }


def test_the_harvest_slows_to_a_trickle_once_the_corpus_has_enough(rig, sdml, monkeypatch):
    monkeypatch.setattr(harvest, "ENOUGH_HAM", 1)
    rig.tick = 6 * HOUR
    rig.start().scan(ham(1), votes=1)
    rig.run(3.6 * DAY)
    for id in range(2, 6):
        rig.scan(ham(id))
    assert len(query(sdml.database, "SELECT 1 FROM jobs WHERE CAST(job AS TEXT) LIKE '%harvest%'")) == 1
