"""Previews, full posts, rechecks and what becomes of a flag."""

import time

from live_helpers import HAM_BODY, SITE, SPAM_BODY, answer, ham, spam, until
from msgspec.structs import replace

from sdml.store.state.review import labels


def test_clear_spam_is_flagged_by_its_preview_before_any_request(live, stand_in):
    live.start(settle=1e6)
    stand_in.publish(spam(10))
    assert live.stored(spam(10), stage="preview", verdict="spam")["flagged_at"]
    [line] = until(lambda: live.logged("flag"))
    assert (line["site"], line["link"]) == (SITE, f"https://{SITE}/questions/10")
    assert line["p_spam"] > 0.5 and line["clues"]
    assert not stand_in.api.requests


def test_the_full_post_confirms_that_same_flag(live, stand_in):
    live.start(settle=1)
    stand_in.publish(spam(10))
    until(lambda: live.logged("confirmed"))
    row = live.stored(spam(10), stage="full", verdict="spam", body=SPAM_BODY)
    assert row["flagged_at"] < row["scored_at"]
    assert len(live.logged("flag")) == 1


def test_an_innocent_full_post_withdraws_the_flag(live, stand_in, sdml):
    live.start()
    frame = stand_in.add(spam(10))
    stand_in.add(ham(10))
    stand_in.send(frame)
    assert live.stored(ham(10), stage="full", verdict="ham")["flagged_at"]
    until(lambda: live.logged("withdrawn"))
    assert sdml.json("flags") == []


def test_a_post_deleted_before_the_fetch_keeps_its_flag_marked_deleted(live, stand_in, sdml):
    live.start()
    frame = stand_in.add(spam(10))
    stand_in.delete(spam(10))
    stand_in.send(frame)
    live.stored(spam(10), deleted=True)
    [flag] = sdml.json("flags")
    assert (flag["id"], flag["stage"], flag["deleted"]) == (10, "preview", True)


def test_an_old_question_that_is_bumped_is_not_flagged_by_its_preview_even_after_a_restart(live, stand_in):
    live.start(settle=1e6)
    stand_in.publish(ham(5000))
    live.stored(ham(5000))
    live.stop()
    live.start(settle=1e6)
    stand_in.publish(spam(12))
    stand_in.publish(spam(5001))
    live.stored(spam(5001))
    assert live.query("SELECT id FROM posts WHERE flagged_at") == [{"id": 5001}]


def test_a_spam_answer_is_flagged_and_its_question_is_not(live, stand_in):
    live.start()
    stand_in.publish(ham(10))
    live.stored(ham(10), stage="full")
    stand_in.publish(answer(11, 10, SPAM_BODY))
    assert live.stored(answer(11, 10), verdict="spam")["title"] == ham(10).title
    assert live.query("SELECT id, kind FROM posts WHERE flagged_at") == [{"id": 11, "kind": "answer"}]


def test_the_same_text_is_flagged_once_and_again_only_when_it_changes(live, stand_in):
    live.start()
    stand_in.publish(spam(10))
    first = live.stored(spam(10), stage="full")["flagged_at"]
    until(lambda: live.logged("flag"))
    live.stop()
    live.start()
    stand_in.publish(spam(10))
    live.counted("checked", 1)
    assert (live.stored(spam(10))["flagged_at"], len(live.logged("flag"))) == (first, 1)
    edited = spam(10, body=f"{SPAM_BODY}<p>Order now.</p>")
    stand_in.publish(edited)
    assert live.stored(edited, body=edited.body)["flagged_at"] > first


def test_a_label_belongs_to_the_text_that_was_judged(live, stand_in):
    live.start()
    stand_in.publish(ham(10))
    live.stored(ham(10), stage="full")
    with live.storage.state.write() as connection:
        labels.record(connection, ham(10), "ham", who="operator")
    stand_in.publish(spam(10))
    live.stored(spam(10), body=SPAM_BODY, label=None, verdict="spam")
    stand_in.publish(ham(10))
    live.stored(ham(10), body=HAM_BODY, label="ham")


def test_flagged_posts_are_watched_until_they_are_deleted_and_can_come_back(live, stand_in):
    live.start(first_watch=0.2)
    posts = spam(10), answer(12, 11, SPAM_BODY)
    stand_in.add(ham(11))
    for post in posts:
        stand_in.publish(post)
        live.stored(post, stage="full", verdict="spam")
        stand_in.delete(post)
        live.stored(post, deleted=True, verdict="spam")
    assert not live.stored(ham(11))["deleted"]
    stand_in.publish(spam(10))
    live.stored(spam(10), deleted=False)


def test_sites_that_are_left_out_get_no_fetch_and_no_flag(live, stand_in, sdml):
    sdml.configure(sites={"include": [SITE, "askubuntu.com"], "exclude": ["askubuntu.com"]})
    live.start()
    for site in ("askubuntu.com", "stackoverflow.com", SITE):
        stand_in.publish(spam(10, site=site))
    live.stored(spam(10), stage="full")
    assert live.query("SELECT site FROM posts") == [{"site": SITE}]
    assert {request.query.get("site") for request in stand_in.api.requests} == {None, SITE}


def test_a_crowd_of_events_is_fetched_in_full_batches(live, stand_in):
    live.start(settle=1)
    for frame in [stand_in.add(ham(id)) for id in range(1, 251)]:
        stand_in.send(frame)
    until(lambda: len(live.query("SELECT id FROM posts WHERE stage = 'full'")) == 250)
    assert len(stand_in.api.requests) < 100 and not stand_in.api.violations


def test_polling_finds_what_stack_overflows_feed_dropped(live, stand_in, sdml):
    sdml.configure(daemon={"poll_stack_overflow": True})
    stand_in.add(post := spam(10, site="stackoverflow.com"))
    live.start(first_poll=0.1).stored(post, stage="full", verdict="spam")


def test_scanned_posts_expire_but_flags_labels_and_unsure_posts_stay(live, stand_in):
    live.start()
    posts = [ham(10), spam(11), ham(12), ham(13), ham(14)]
    for post in posts:
        stand_in.publish(post)
        live.stored(post, stage="full")
    live.query("UPDATE posts SET label = 'ham' WHERE id = 12")
    live.query("UPDATE posts SET verdict = 'unsure' WHERE id = 13")
    live.query("UPDATE posts SET scored_at = ? WHERE id < 14", time.time() - 8 * 86400)
    until(lambda: not live.query("SELECT id FROM posts WHERE id = 10"))
    assert [row["id"] for row in live.query("SELECT id FROM posts ORDER BY id")] == [11, 12, 13, 14]


def test_a_new_model_is_picked_up_without_a_restart(live, stand_in, sdml):
    live.start()
    novel = ham(10, title="Zorblat quenfy mirdle", body="<p>Zorblat quenfy mirdle vastrop klindu.</p>")
    stand_in.publish(novel)
    before = live.stored(novel, stage="full")["p_spam"]
    lessons = [
        {"title": f"{novel.title} {n}", "body": f"{novel.body}{n}", "label": "spam"} for n in range(60)
    ]
    sdml("import", sdml.write("lessons.jsonl", lessons))
    sdml("analyze")
    sdml("prepare", "--force")
    ids = iter(range(11, 10_000))

    def scores_higher():
        stand_in.publish(again := replace(novel, id=next(ids)))
        return live.stored(again, stage="full")["p_spam"] > before

    until(scores_higher)
