import json
import math
import sqlite3
from contextlib import closing

import pytest
from invented_corpus import corpus, flipped
from pytest import approx

FRESH = corpus(5, 5, first_id=9000)


def train(sdml, posts, *options, ok=True):
    sdml("import", sdml.write("corpus.jsonl", posts))
    sdml("analyze")
    return sdml("prepare", *options, ok=ok)


def scores(sdml, posts=FRESH, *options):
    return sdml.json("score", sdml.write("posts.jsonl", posts), *options)


def words(sdml):
    with closing(sqlite3.connect(sdml.folder / "sdml.models.db")) as models:
        return {
            row[0]: row[1:]
            for row in models.execute("SELECT word, ham, spam, p_ham, p_spam FROM word_likelihoods")
        }


def test_a_small_corpus_gives_a_working_model_whose_words_plain_sql_can_read(own):
    train(own, corpus(20, 200))
    results = scores(own)
    assert [(each["id"], each["verdict"]) for each in results] == [
        (post["id"], post["label"]) for post in FRESH
    ]
    assert set(results[0]) == {"site", "id", "p_spam", "p_ham", "log_odds", "verdict"}
    table = words(own)
    assert table["supplement"][3] > table["supplement"][2] > 0
    assert table["printer"][2] > table["printer"][3] > 0


@pytest.mark.parametrize(("givers", "least", "most"), [(("spam",), 1, 9), (("spam", "ham"), 0, 0.5)])
def test_a_phone_number_counts_only_where_honest_posts_give_fewer(own, givers, least, most):
    def signed(post):
        return post | {"body": f"{post['body']}<p>Phone: +1 212 555 {post['id']:04}</p>"}

    train(own, [signed(post) if post["label"] in givers else post for post in corpus(60, 200)])
    [score] = scores(own, [signed(next(post for post in FRESH if post["label"] == "spam"))], "--explain")
    assert least <= sum(clue["weight"] for clue in score["clues"] if clue["kind"] == "phone") < most


def test_a_site_given_as_a_link_scores_as_its_host_does(sdml):
    post = [{"title": "Why do muscle and skin cells need protein?"}]
    plain, link = (
        scores(sdml, post, "--site", site)
        for site in ("biology.stackexchange.com", "https://Biology.StackExchange.com/")
    )
    assert plain == link != scores(sdml, post)


def test_the_prior_shifts_every_score_alike(sdml):
    before = scores(sdml)
    sdml.configure(model={"prior_spam": 0.5})
    for old, new in zip(before, scores(sdml), strict=True):
        assert new["log_odds"] - old["log_odds"] == approx(math.log(99))


def test_score_explains_itself_and_keeps_hostile_text_inert(sdml):
    post = {"title": "Best \x1b[2Jweight loss pills", "body": "<p>Buy pills \x1b]0;x\x07 now</p>"}
    shown = sdml("score", "-", input=json.dumps(post)).stdout
    assert all(part in shown for part in ("P(spam)", "P(ham)", 'for: word "'))
    assert "\x1b" not in shown + sdml("score", "-", "--explain", input=json.dumps(post)).stdout


def test_a_large_file_is_scored_in_order_and_a_bad_line_is_named(sdml):
    posts = [post | {"body": post["body"] * 20} for post in corpus(100, 1500)]
    path = sdml.write("many.jsonl", [*posts, {"id": 1}])
    done = sdml("score", path, "--json")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [post["id"] for post in posts]
    assert "line 1601" in done.stderr


def test_a_file_with_no_usable_post_is_an_error(sdml):
    assert "no post" in sdml("score", sdml.write("none.jsonl", [{"id": 1}]), ok=False).stderr


def test_own_posts_add_to_the_starters_counts_and_keep_its_weights(sdml):
    scores(sdml)
    before = words(sdml)
    train(sdml, corpus())
    after = words(sdml)
    assert "maxolyn" not in before
    assert after["maxolyn"][1] > 0
    assert after["printer"][0] > before["printer"][0]
    assert [(model["active"], model["own_weights"]) for model in sdml.json("models")] == [
        (True, False),
        (False, False),
    ]


def test_analyzing_in_steps_with_corrections_equals_analyzing_once(own, tmp_path):
    posts = corpus()
    own("import", own.write("first.jsonl", flipped(posts[:30]) + posts[30:200]))
    own("analyze")
    own("import", own.write("corrected.jsonl", posts))
    assert "Read 200 posts" in own("analyze").stdout
    own("prepare")
    at_once = type(own)(tmp_path / "other")
    at_once.configure(model={"starter": False})
    train(at_once, posts)
    assert words(own) == words(at_once)


def test_a_report_on_an_established_author_teaches_nothing(own):
    vandalism = {
        "site": "superuser.com",
        "id": 9999,
        "body": "deleteddeleted",
        "reputation": 800,
        "label": "spam",
    }
    train(own, [*corpus(), vandalism])
    assert "deleteddeleted" not in words(own)


@pytest.mark.parametrize(("spam", "ham", "lacking"), [(0, 200, "Only 0 spam"), (200, 8, "Only 8 ordinary")])
def test_one_class_gives_no_model(own, spam, ham, lacking):
    assert lacking in train(own, corpus(spam, ham), ok=False).stderr
    assert "sdml prepare" in own("score", "-", input='{"title": "Hello"}', ok=False).stderr


def test_near_misses_alone_give_no_model(own):
    reports = [
        {
            "id": post["id"],
            "title": post["title"],
            "body": post["body"],
            "link": f"//superuser.com/questions/{post['id']}",
        }
        | {"is_tp": post["label"] == "spam", "is_fp": post["label"] == "ham"}
        for post in corpus()
    ]
    assert "near misses" in train(own, reports, ok=False).stderr


def test_spam_alone_does_not_make_the_starter_flood_the_queue(sdml):
    train(sdml, corpus(3000, 0))
    assert all(each["verdict"] == "ham" for each in scores(sdml, corpus(0, 50, first_id=9000)))


def test_a_clearly_worse_model_is_refused_unless_forced_and_can_be_rolled_back(own):
    train(own, corpus(80, 200))
    good = scores(own)
    refusal = train(own, flipped(corpus(80, 200)), ok=False).stderr
    assert "not activated" in refusal
    assert "--force" in refusal
    assert scores(own) == good
    own("prepare", "--force")
    assert scores(own) != good
    own("models", "--rollback")
    assert scores(own) == good
    assert "no earlier model" in own("models", "--rollback", ok=False).stderr


def test_correcting_wrong_labels_is_not_taken_for_a_worse_model(own):
    posts = corpus(150, 300)
    missed = [post for post in posts if post["label"] == "spam"][:90]
    train(own, posts + flipped(missed), "--force")
    assert "Activated model 2" in train(own, missed).stdout


def test_the_first_model_can_be_rolled_back_to_the_starter(sdml):
    train(sdml, corpus())
    assert "* model 1" in sdml("models", "--rollback").stdout


def test_a_corpus_alone_learns_from_spelling_anywhere_in_a_long_text(own):
    def post(number, label, stem):
        words = [
            f"{stem}{ending}{number}x" if place % 9 == 0 else "so"
            for place, ending in enumerate("abcdefgh" * 9)
        ]
        return {"body": " ".join(words), "label": label}

    stems = {"spam": "vexotrim", "ham": "spooling"}
    train(own, [post(number, label, stem) for label, stem in stems.items() for number in range(30)])
    unseen = [post(99, None, stem) for stem in stems.values()]
    assert [each["verdict"] for each in scores(own, unseen)] == list(stems)


def test_a_corpus_of_titles_says_nothing_of_bodies(own):
    train(own, [post | {"body": None} for post in corpus()])
    bodies = [{"body": "Order the best supplement today"}, {"body": "My printer hangs after sleep"}]
    clues = [clue for each in scores(own, bodies, "--explain") for clue in each["clues"]]
    # Only the memory of the corpus's recent spam has anything to say.
    assert all(clue["kind"].startswith("resembles") for clue in clues)


def test_refresh_builds_from_what_is_stored_when_the_fetch_fails(own):
    own("import", own.write("corpus.jsonl", corpus()))
    assert "Activated model 1" in own("refresh", ok=False).stdout


def test_evaluate_compares_with_baselines_and_keeps_campaigns_on_one_side(own):
    posts = corpus(100, 400)
    campaign = [
        {"title": f"Offer {n}", "body": f"Deal {n * 7919} at https://one.example", "label": "spam"}
        for n in range(30)
    ]
    hostile = {"title": "<script>alert(1)</script> why is it that my printer hangs?", "label": "spam"}
    titled = [{"title": f"Buy {n} pills now", "label": "spam"} for n in range(8)]
    own("import", own.write("corpus.jsonl", [campaign[0], *posts, *campaign[1:], *titled, hostile]))
    report = own.folder / "report.html"
    assert "too little to test on" not in own("evaluate", "--report", report, ok=True).stdout
    [found] = own.json("evaluate")
    # The latest fifth of the spam with bodies is all the campaign, which began before it.
    assert found["spam"] == 1
    names = [result["name"] for result in found["results"]]
    assert names[:4] == ["sdml", "majority class", "word Naive Bayes", "TF-IDF multinomial Naive Bayes"]
    assert found["worst_mistakes"][0]["text"] == hostile["title"]
    assert "<polyline" in report.read_text()
    assert "<script>" not in report.read_text()
    assert not own.json("models")


def test_evaluate_says_when_there_is_nothing_to_test(sdml):
    assert "too little to test on" in sdml("evaluate", ok=False).stderr


def active(sdml):
    return [model["id"] for model in sdml.json("models") if model["active"]]


def test_a_rollback_holds_until_it_is_released_and_its_model_is_never_evicted(own):
    train(own, corpus())
    assert "Nothing has changed" in own("prepare").stdout
    train(own, corpus(2, 2, first_id=1000))
    own("models", "--rollback")
    for night in range(2, 6):
        own("import", own.write("more.jsonl", corpus(2, 2, first_id=1000 * night)))
        assert "pinned" in own("prepare").stdout
    assert active(own) == [1]
    assert "* model 6" in own("models", "--release").stdout


def test_changing_the_starter_setting_takes_effect_at_the_next_command(own):
    train(own, corpus())
    advert = {"title": "Call our toll free helpline for customer support"}
    own.configure(model={"starter": True})
    assert scores(own, [advert])[0]["verdict"] == "spam"
    assert [(model["spam"], bool(model["starter"])) for model in own.json("models") if model["active"]] == [
        (40, True)
    ]


def test_the_starter_is_stored_once_although_another_release_keeps_activating_its_own(sdml):
    with closing(sqlite3.connect(sdml.folder / "sdml.models.db", isolation_level=None)) as models:
        models.execute(
            "INSERT INTO models (active, record) SELECT 0, json_set(record, '$.starter', 'other') FROM models"
        )
        for _ in range(2):
            models.execute("UPDATE models SET active = id = 2")
            assert scores(sdml)
        assert models.execute("SELECT count(*) FROM models").fetchone() == (2,)


def test_a_model_that_was_overwritten_in_the_middle_is_named_as_damaged(sdml):
    with (
        closing(sqlite3.connect(sdml.folder / "sdml.models.db")) as models,
        models,
        models.blobopen("parts", "data", 1) as blob,
    ):
        blob.seek(len(blob) // 2)
        blob.write(b"\xff" * 100)
    assert "damaged" in sdml("score", "-", input='{"title": "Hello"}', ok=False).stderr


def test_a_corpus_of_one_campaign_is_learned_and_costs_other_spam_nothing(sdml):
    def pitch(number):
        return f"The zorvex quillon method settles this, see part {number} of the blenmark notes."

    others = [
        {"kind": "answer", "body": f'Nice post. <a href="https://shop{n}.example/">{words}</a>'}
        for n, words in enumerate(["cheap movers", "best casino bonus", "essay writing service"])
    ]
    tried = [{"body": "Try a zorvex quillon from blenmark."}, *others]
    next_one = [{"body": pitch(200)}]
    unknown, *before = scores(sdml, next_one + tried)
    linking = [
        post | {"body": f'{post["body"]} Nice post. <a href="https://blog{post["id"]}.example/">notes</a>'}
        for post in corpus(0, 200)
    ]
    train(sdml, linking + [{"body": pitch(number), "label": "spam"} for number in range(200)])
    gains = [new["log_odds"] - old["log_odds"] for old, new in zip(before, scores(sdml, tried), strict=True)]
    assert gains[0] > 1
    assert min(gains[1:]) > -1
    assert (unknown["verdict"], scores(sdml, next_one)[0]["verdict"]) == ("ham", "spam")


def test_only_a_model_that_suits_the_settings_can_be_chosen(own):
    train(own, corpus())
    with closing(sqlite3.connect(own.folder / "sdml.models.db", isolation_level=None)) as models:
        for starter in "some", None, "some":
            models.execute(
                "INSERT INTO models (active, record) "
                "SELECT 0, json_set(record, '$.starter', ?) FROM models WHERE id = 1",
                [starter],
            )

    def chosen(*options):
        return [(each["id"], each["pinned"]) for each in own.json("models", *options) if each["active"]]

    assert "model.starter = true" in own("models", "--activate", 2, ok=False).stderr
    assert chosen("--release") == [(3, False)]
    assert chosen("--rollback") == [(1, True)]
