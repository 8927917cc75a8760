"""The packaged model, on invented posts and, with --real-data, on real ones."""

import html
import json
import math
import random
import string
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from sdml.errors import SdmlError
from sdml.model.counts.counts import no_counts
from sdml.model.counts.tables import Table
from sdml.model.counts.vocabulary import Vocabulary
from sdml.model.features.feature import Feature
from sdml.model.training.build import LIMITS, Sizes, build
from sdml.model.training.gate import why_forgetful
from sdml.model.training.sample import Sample
from sdml.post import Post
from sdml.sources.files import read_posts
from sdml.store.models.starter import STARTER_FILE, load_starter

PITCH = (
    "Vexotrim is a natural weight loss supplement that burns fat and boosts your energy. Get your free trial"
)
SPAM = f'<p>{PITCH} at <a href="https://vexotrim-reviews.example/buy">the official website</a></p>'
INNOCENT = (
    "<p>The spooler keeps a lock on the queue file, so the second job waits until the first has timed out. "
    "If you look at the log, the error appears only when both users print at once. I would move the queue "
    "to a local disk and then check whether the driver still returns the same code.</p>"
)
CODE = "<pre><code>for (int i = 0; i &lt; n; i++) {\n    total += values[i];\n}\nreturn total;\n</code></pre>"
POSTS = st.builds(
    Post,
    site=st.sampled_from([None, "superuser.com", "biology.stackexchange.com"]),
    title=st.none() | st.sampled_from([PITCH, "!", ""]) | st.text(),
    body=st.lists(st.sampled_from([SPAM, INNOCENT, CODE, "<a href=x></a>"]) | st.text(), max_size=4).map(
        "".join
    ),
    reputation=st.none() | st.integers(0, 10**6),
)


def test_it_is_small():
    assert STARTER_FILE.stat().st_size < 15e6


@given(st.lists(POSTS, min_size=1, max_size=4), st.booleans())
def test_a_score_is_the_prior_plus_its_clues_whatever_the_batch(starter, posts, preview):
    for post, score in zip(posts, starter.score(posts, explain=True, preview=preview), strict=True):
        assert score.log_odds == approx(
            math.log(0.01 / 0.99) + sum(clue.weight for clue in score.clues), abs=1e-4
        )
        assert score.p_spam + score.p_ham == approx(1)
        assert score.log_odds == approx(starter.score([post], preview=preview)[0].log_odds, abs=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        SPAM,
        SPAM.replace("weight", "wei\u2062ght").replace("supplement", "sup\u200bple\u00adment"),
        SPAM.replace("weight loss supplement", "wеight lоss suррlеmеnt"),
        SPAM.replace("weight loss supplement", "w31ght l0ss 5upplem3nt"),
        SPAM.replace("weight loss", "𝐰𝐞𝐢𝐠𝐡𝐭 𝓵𝓸𝓼𝓼"),
        f"<pre><code>{html.escape(PITCH)}</code></pre>",
        f"{INNOCENT * 3}<pre><code>{html.escape(PITCH)}</code></pre>",
        SPAM + CODE * 5,
        INNOCENT * 10 + SPAM + INNOCENT * 10,
        f"{INNOCENT}<!-- <script> {SPAM}",
    ],
    ids=[
        "plain",
        "invisible",
        "look-alike",
        "digits",
        "styled",
        "in code",
        "in code after prose",
        "beside code",
        "padded",
        "stray tags",
    ],
)
def test_a_spam_answer_is_caught_in_disguise(judge, body):
    assert judge(kind="answer", title="Why does my printer stall?", body=body).verdict == "spam"


@pytest.mark.parametrize("field", ["title", "body"])
def test_words_that_are_broken_by_spaces_are_read_whole(judge, field):
    score = judge(
        **{field: "Nat ural wei ght lo ss pi lls th at bu rn bel ly fat, ord er yo ur fr ee bot tle"}
    )
    assert score.verdict == "spam"
    assert {"weight", "pills"} <= {clue.text for clue in score.clues}


def test_a_title_is_mended_when_most_of_its_words_are_whole(judge):
    score = judge(title="How to get the che ap pi lls that you can use for your we ig ht")
    assert {"cheap", "pills", "weight"} <= {clue.text for clue in score.clues}


@pytest.mark.parametrize(
    "page", ["www.facebook.com/brightmoor", "sites.google.com/view/brightmoor", "medium.com/@brightmoor/x"]
)
def test_a_page_on_a_host_that_ordinary_posts_use_is_a_contact_of_its_own(judge, page):
    advert = judge(kind="answer", body=f'<p>Nice post, thanks! <a href="https://{page}">cheap movers</a></p>')
    assert advert.verdict == "spam"
    assert "no unfamiliar link or contact" not in clues_of(advert)
    citation = f'{INNOCENT}<p>The steps are listed <a href="https://{page}">here</a>.</p>'
    assert judge(kind="answer", body=citation).verdict == "ham"


def test_an_uploaded_picture_is_no_contact(judge):
    score = judge(kind="answer", body=f'{INNOCENT}<img src="https://i.sstatic.net/Zq81x.png">')
    assert "no unfamiliar link or contact" in clues_of(score)


@pytest.mark.parametrize("before", [1, 3])
def test_a_short_advert_between_honest_paragraphs_is_caught(judge, before):
    advert = '<p>Thanks for sharing this great blog! <a href="https://brightmoor.example">best movers</a></p>'
    assert judge(kind="answer", body=INNOCENT * before + advert + INNOCENT * 2).verdict == "spam"


@pytest.mark.parametrize(
    "text",
    [
        "Tom may be at sea, Ann can not go in to bat, Sam ran out, Kim saw red ants eat ten figs",
        "Eu ja li o log mas nao sei por que ele da erro ao ler um CSV de mil kb",
    ],
)
def test_short_words_that_join_by_chance_are_left_apart(judge, text):
    assert "disguised letters" not in {clue.kind for clue in judge(body=text).clues}


@pytest.mark.parametrize("before", [0, 5, 10])
def test_an_advert_with_no_one_damning_phrase_is_caught_in_padding(judge, before):
    advert = (
        "<p>We are a family firm with over twenty years of experience. Our team offers a wide range of "
        "services to clients at affordable prices. We are dedicated to providing the quality that you "
        'deserve. Visit <a href="https://brightmoor-movers.example">our website</a> today.</p>'
    )
    assert judge(kind="answer", body=INNOCENT * before + advert + INNOCENT * (10 - before)).verdict == "spam"


@pytest.mark.parametrize(
    "text", ["z" * 40, "sdfasdfsadfsdafasdfsd fasdfsdfa", "WhatWhat" * 9, "qwkjzx hvbnqj xzkqwv jqzxkh"]
)
def test_an_answer_of_gibberish_is_caught(judge, text):
    assert judge(kind="answer", body=f"<p>{text}</p>").verdict == "spam"


def test_a_key_in_a_real_question_is_no_gibberish(judge):
    key = "".join(random.Random(0).choices(string.ascii_letters, k=400))
    body = f"<p>I was sent this file, and I do not know what it holds. How can I read it?</p><pre>{key}</pre>"
    assert judge(title="What is in this key file?", body=body).verdict == "ham"


def test_an_innocent_half_does_not_excuse_the_other(judge):
    assert judge(title=PITCH, body=INNOCENT * 10).verdict == "spam"
    assert judge(title="How do I parse a date in Python?", body=SPAM).verdict == "spam"


def test_an_answer_is_not_blamed_for_its_questions_title(judge):
    under_spam, under_ham = (
        judge(kind="answer", title=each, body=INNOCENT) for each in (PITCH, "Why is soup hot?")
    )
    assert under_spam.log_odds == approx(under_ham.log_odds)


@pytest.mark.parametrize("site", [None, "stackoverflow.com", "pt.stackoverflow.com"])
@pytest.mark.parametrize(
    ("title", "body"),
    [
        (
            "Как прочитать файл построчно?",
            "Пробую вызвать <code>open(name)</code>, но получаю ошибку. Что не так?",
        ),
        ("リストを並べ替える方法", "関数を呼び出すとエラーが出ます。どうすればいいですか。"),
        (
            "Como listar os produtos de uma loja?",
            "Tenho uma tabela de produtos e quero mostrar os mais vendidos.",
        ),
        (
            "¿Cómo ordeno una lista de precios?",
            "Tengo una lista con los precios y no puedo ordenarla por fecha.",
        ),
        ("大学毕业证 和 成绩单 有什么区别", "我在学习中文，想知道这两个词的意思。"),
        ("What does 办理毕业证 mean here?", "I saw 办理毕业证成绩单 on a university sign. Is 办理 a verb?"),
        ("מה פירוש המילה הזאת?", "ראיתי את המילה בספר ולא הבנתי אותה."),
        ("이 문장은 무슨 뜻인가요?", "한국어를 공부하고 있는데 이 표현이 어렵습니다."),
    ],
)
def test_a_language_alone_never_flags(judge, site, title, body):
    assert judge(site=site, title=title, body=f"<p>{body}</p>", reputation=1).verdict != "spam"


@pytest.mark.parametrize(
    "body",
    [
        r"<p>Let $f(x)=\sum_{n=1}^{\infty}\frac{x^n}{n^2}$. Then $$f(1)=\frac{\pi^2}{6}$$.</p>",
        f"<p>Best way:</p>{CODE}",
        '<p>In <a href="https://esolangs.org/wiki/Fish">&gt;&lt;&gt;</a> the pointer wraps around.</p>',
    ],
)
def test_formulas_code_and_odd_link_labels_are_no_spam(judge, body):
    assert judge(kind="answer", body=body, reputation=1).verdict == "ham"


def test_reputation_speaks_strongly_for_an_author_and_only_a_little_against(judge):
    unknown, new, trusted = (judge(body=SPAM, reputation=each).log_odds for each in (None, 1, 5000))
    assert 0 < new - unknown <= 1.0001
    assert trusted < unknown - 4
    assert judge(body="", title="", reputation=1).verdict == "ham"


def test_health_words_alone_do_not_flag_on_a_site_about_fitness(judge):
    question = {"title": "Best diet for weight loss and muscle gain?", "site": "fitness.stackexchange.com"}
    body = "<p>I want to lose belly fat and build muscle. Which diet and supplements work best?</p>"
    assert judge(**question, body=body, reputation=1).verdict != "spam"
    assert judge(**question, body=SPAM).verdict == "spam"


def test_a_few_posts_of_a_site_do_not_put_its_other_subjects_off_topic(judge):
    body = '<p>Reflow the solder on the hinge cable, as <a href="https://tinkerbench.example/a">here</a>.</p>'
    hardly_known, unknown = (
        judge(site=site, kind="answer", body=body) for site in ("superuser.com", "tea.stackexchange.com")
    )
    assert hardly_known.log_odds <= unknown.log_odds + 1e-6


def test_a_sites_own_words_are_ordinary_there(judge):
    title = "Why do muscle and skin cells need protein?"
    at_home, elsewhere = (
        judge(site=f"{site}.stackexchange.com", title=title) for site in ("biology", "devops")
    )
    assert at_home.log_odds < elsewhere.log_odds - 1


@pytest.mark.parametrize(
    "unit", ["a", "1 ", "<a ", "<code><", "<pre>", "a.", "@a", "&#1", "&amp;", "qq:", "а", '<a href="x">']
)
def test_a_huge_repetitive_post_gets_a_finite_score(judge, unit):
    # At this size, work that grew with the square of the length would not end.
    assert math.isfinite(judge(title=unit * 30_000, body=unit * (900_000 // len(unit))).log_odds)


@pytest.mark.parametrize("unit", ["a-", "a_", "<em><i>"])
def test_a_huge_piece_of_inline_code_beside_a_link_gets_a_finite_score(judge, unit):
    body = f"you idiot pills.com on insta <code>{unit * (900_000 // len(unit))}"
    assert math.isfinite(judge(body=body).log_odds)


def test_real_ordinary_posts_are_rarely_flagged_or_unsure(starter, real_data):
    verdicts = [
        score.verdict
        for score in starter.score(list(read_posts(real_data / "corpus/ordinary/test.jsonl.gz")))
    ]
    assert verdicts.count("spam") <= 0.001 * len(verdicts)
    assert verdicts.count("unsure") <= 0.01 * len(verdicts)


def clues_of(score):
    return {clue.kind: clue for clue in score.clues}


def link(address, label):
    return (
        f'<p>Move the queue to a local disk, as <a href="{address}">{label}</a> says, and then restart.</p>'
    )


def test_a_link_to_an_obscure_domain_counts_for_more_than_one_to_a_popular_domain(judge):
    obscure, popular = (
        judge(kind="answer", body=f'<p>It is explained on <a href="https://{host}/guide">this page</a>.</p>')
        # Ordinary posts link to neither, and they share an ending, so that only popularity differs.
        for host in ("quillomatic.com", "trivago.com")
    )
    assert clues_of(obscure)["obscure domain"].text == "quillomatic.com"
    assert obscure.log_odds > popular.log_odds
    assert obscure.verdict != "spam"
    advert = judge(kind="answer", body='Nice post! Try <a href="https://quillomatic.com/">essay help</a>')
    assert clues_of(advert)["obscure domain"].weight > 0.5


def test_a_links_label_is_read_without_its_disguise(judge):
    plain, hidden = (
        {clue.text: clue.weight for clue in judge(body=link("https://quillomatic.example/", label)).clues}
        for label in ("cheap essay help", "cheap \u202eessay \u200bhelp")
    )
    assert hidden == approx(plain)


def test_how_an_address_starts_changes_no_score(judge):
    starts = "http://", "https://", "https://www."
    scores = [judge(kind="answer", body=link(f"{start}quillomatic.example/a", "this")) for start in starts]
    assert [each.log_odds for each in scores] == approx([scores[0].log_odds] * 3, abs=0.3)
    assert not {"http", "https", "www"} & {clue.text for each in scores for clue in each.clues}


def test_only_a_picture_on_the_networks_own_host_speaks_for_the_link_on_it(judge):
    uploaded, elsewhere = (
        judge(kind="answer", body=link("https://quillomatic.example/", f'<img src="https://{host}/a.png">'))
        for host in ("i.sstatic.net", "pictures.example")
    )
    assert clues_of(uploaded)["link on an uploaded picture"].weight < 0
    assert "link on an uploaded picture" not in clues_of(elsewhere)
    assert "link hidden in punctuation" not in clues_of(uploaded) | clues_of(elsewhere)


@pytest.mark.parametrize("label", ["<code>logger.info</code>", "schema.info"])
def test_a_methods_name_as_a_label_names_no_site(judge, label):
    score = judge(kind="answer", body=link("https://quillomatic.example/api", label), reputation=1)
    assert "link whose label names another site" not in clues_of(score)
    assert score.verdict != "spam"


def test_the_clue_for_gibberish_quotes_it(judge):
    assert clues_of(judge(title="asdf" * 6, body=INNOCENT))["gibberish"].text == "asdf" * 6


@pytest.mark.parametrize(
    ("clue", "fields"),
    [
        ("link hidden in punctuation", {"body": link("https://quillomatic.example/a", ".")}),
        (
            "link whose label names another site",
            {"body": link("https://quillomatic.example/a", "www.inkwellery.com")},
        ),
        (
            "link that passes for a well-known site",
            {"body": link("https://quillomatic.example/a", "www.microsoft.com")},
        ),
        (
            "author's name in the domain",
            {"body": link("https://quillomatic.example/a", "this"), "author": "Quill Omatic"},
        ),
        (
            "contact amid a script that the site does not use",
            {"body": "办理毕业证成绩单，联系微信 729926041"},
        ),
    ],
)
def test_the_form_of_a_link_or_a_contact_is_a_clue(judge, clue, fields):
    assert clues_of(judge(site="superuser.com", kind="answer", **fields))[clue].weight > 1
    assert clue not in clues_of(
        judge(site="superuser.com", kind="answer", body=link("https://quillomatic.example/a", "this"))
    )


def test_a_script_that_the_site_uses_is_no_clue(judge):
    score = judge(
        site="ru.stackoverflow.com",
        body='Пример есть <a href="https://primery.example/a">тут</a>, посмотрите его.',
    )
    assert not any(clue.kind.startswith("contact amid") for clue in score.clues)


def test_an_answer_that_ignores_its_question_is_more_suspect_and_a_missing_question_says_nothing(judge):
    body = link("https://quillomatic.example/a", "this page") + INNOCENT
    on_topic, unknown, off_topic = (
        judge(kind="answer", title=title, body=body)
        for title in ("Why is the spooler slow?", None, "How do I boil an egg?")
    )
    assert on_topic.log_odds < unknown.log_odds <= off_topic.log_odds
    assert not any("question" in clue.kind for clue in unknown.clues)


def test_an_answer_copied_from_its_thread_is_suspect_and_its_original_is_not(starter):
    thread = {"site": "superuser.com", "kind": "answer", "question_id": 1}
    original = Post(**thread, id=2, body=INNOCENT)
    copy = Post(**thread, id=3, body=f'{INNOCENT}<a href="https://quillomatic.example/">printer help</a>')
    [alone] = starter.score([copy])
    [in_thread] = starter.score([copy], explain=True, threads=[original])
    assert clues_of(in_thread)["text copied from its thread, with a new contact"].text == original.link
    assert in_thread.log_odds > alone.log_odds + 1
    assert starter.score([original, copy])[1].log_odds == approx(in_thread.log_odds)
    assert starter.score([original], threads=[copy]) == starter.score([original])


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("You are a stupid moron and nobody wants your answer", "spam"),
        ("You should retard the timing by two degrees.", "ham"),
        ('In "Sit down, you idiot" the last words are a vocative.', "ham"),
        ("In <em>you idiot</em> the noun is a vocative.", "ham"),
        ("In «you idiot» the noun is a vocative.", "ham"),
        ("The last word is a vocative:<blockquote>Stop that, you idiot!</blockquote>", "ham"),
        ("It prints twice:<pre><code>echo you idiot</code></pre>", "ham"),
        ("<em>You are a stupid moron</em>.", "spam"),
        ("asdf" * 6 + ".1", "spam"),
        ("0." + "3" * 30, "ham"),
        ("1 + " * 12 + "1 = ?", "ham"),
        ("." * 40, "spam"),
        ("7" * 40, "spam"),
        ("啊" * 40, "spam"),
    ],
)
def test_abuse_is_told_from_honest_uses_of_rude_words(judge, body, verdict):
    assert judge(kind="answer", body=f"<p>{body}</p>", reputation=1).verdict == verdict


def test_a_real_help_line_in_an_honest_answer_is_no_flag(judge):
    body = (
        "<p>The agency can tell you whether the form arrived. Their number is 1-800-555-0148, and you will "
    )
    body += "need the receipt number from the letter, so have that in front of you.</p>"
    assert judge(kind="answer", title="Did my form arrive?", body=body, reputation=1).verdict != "spam"


def test_a_short_answer_that_gives_a_help_line_is_no_flag(judge):
    body = "<p>Call the airline at 1-800-555-0148 and ask them to rebook you.</p>"
    question = {"site": "travel.stackexchange.com", "title": "The airline cancelled my flight. What now?"}
    assert judge(**question, kind="answer", body=body, reputation=1).verdict != "spam"


def test_a_site_that_only_one_community_cites_is_no_contact(judge):
    body = '<p>Jelly, 3 bytes</p><pre><code>D²S</code></pre><a href="https://tio.run/##y0">Try it online!</a>'
    score = judge(site="codegolf.stackexchange.com", kind="answer", body=body, reputation=1)
    assert score.verdict == "ham"
    assert "no unfamiliar link or contact" in clues_of(score)


@pytest.mark.parametrize(
    "post",
    [
        {"site": "fitness.stackexchange.com", "title": "Best weight loss pills, free trial"},
        {"title": "Best cheap packers and movers Las Vegas Los Angeles"},
        {
            "site": "superuser.com",
            "title": "办理毕业证成绩单 学历认证",
            "body": "专业办理文凭，真实可查，Q微 729926041",
        },
    ],
)
def test_neither_the_site_nor_the_language_excuses_an_advert(judge, post):
    assert judge(**post, reputation=1).verdict == "spam"


def test_a_model_that_names_an_unknown_feature_is_refused(starter):
    fit = replace(starter.fit, hypotheses={"title": {"the phase of the moon": 1.0}})
    with pytest.raises(SdmlError, match="the phase of the moon"):
        replace(starter, fit=fit).score([Post(title="Hello")])


def test_a_feature_that_no_hypothesis_would_weigh_is_refused():
    with pytest.raises(ValueError, match=r"'shouting'.*'context'"):
        Feature("shouting", "bodies", 0.5, print)


def test_the_gate_names_the_kind_of_spam_that_a_model_has_forgotten(starter):
    packaged = load_starter()
    assert why_forgetful(packaged, starter.likelihoods, starter.fit, starter.prior) is None
    title = starter.fit.hypotheses["title"]
    lenient = replace(
        starter.fit, hypotheses=starter.fit.hypotheses | {"title": title | {"bias": title.get("bias", 0) - 1}}
    )
    assert "spam titles" in why_forgetful(packaged, starter.likelihoods, lenient, starter.prior)


def test_the_top_clues_of_real_flags_are_reasons(starter, real_data):
    posts = [post for post in read_posts(real_data / "corpus/comments/test.jsonl.gz") if post.label == "spam"]
    flags = [score for score in starter.score(posts, explain=True) if score.verdict == "spam"]
    assert len(flags) > 0.8 * len(posts)
    unquoted = {clue.kind for score in flags for clue in score.clues[:3] if not clue.text}
    assert not unquoted & {"baseline", "no words but"}


@pytest.mark.parametrize(
    ("fields", "quoted"),
    [
        ({"kind": "answer", "body": "<p>https://quillomatic.example/</p>"}, "https://quillomatic.example/"),
        ({"title": "$$$ !!! $$$", "body": INNOCENT}, "$$$ !!! $$$"),
    ],
)
def test_the_clue_for_a_text_with_no_words_quotes_it(judge, fields, quoted):
    assert clues_of(judge(**fields))["no words but"].text == quoted


def test_the_cases_from_bug_reports_get_their_verdicts(starter, real_data):
    cases = map(json.loads, (real_data / "cases/reports.jsonl").read_text("utf-8").splitlines())
    cases = [case for case in cases if "setup" not in case]
    scores = starter.score([msgspec.convert(case, Post) for case in cases])
    assert [score.verdict == "spam" for score in scores] == [case["expect"] == "spam" for case in cases]


def test_a_corpus_that_overflows_the_tables_prunes_none_of_the_starters_tokens():
    packaged, size = load_starter(), LIMITS["word"]
    keys = np.unique(np.random.default_rng(0).integers(2**40, size=size, dtype=np.uint64))
    own = Vocabulary(no_counts() | {"word": Table(keys, np.tile(np.int32([0, 0, 50, 0]), (len(keys), 1)))})
    kept = build(own, Sizes(0, 0), Sample.of([]), packaged).vocabulary.counts["word"].keys
    assert len(kept) <= size
    assert np.isin(packaged.vocabulary.counts["word"].keys, kept).all()
