"""The memory of judged posts, over real databases. All posts are invented."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdml.model.memory import shelves
from sdml.post import Post
from sdml.store import current_memory
from sdml.store.state.memory import remembered
from sdml.store.state.review import labels
from sdml.text.copies.index import near_copies
from sdml.text.copies.minhash import sketch
from sdml.text.reading import read

WORDINGS = (
    "I had the same error after the update. Reinstalling the driver fixed it for me. {}",
    "Check whether the service is running, then look at the log file for details. {}",
    "My colleague rebuilt the index overnight, and the queries were quick again. {}",
    "Soak the beans first and salt them late, or their skins stay tough. {}",
    "A torque wrench saves the carbon seatpost from being crushed. {}",
    "The proof goes by induction on the length of the longest chain. {}",
    "Purge the old kernels before the boot partition fills up. {}",
)
HONEST = (
    "<p>The sourdough collapses because the gluten is overproofed. Shorten the bulk fermentation, retard the "
    "shaped loaf in a banneton overnight, and bake it straight from the fridge in a preheated Dutch oven.</p>"
)
ADVERTS = {
    "English": "My aunt swears by Quillomatic for tidying her spreadsheets, and now we all have it too.",
    "Chinese": "本公司专业办理各类海外大学毕业证书和成绩单，原版工艺，质量保证，欢迎前来咨询洽谈。",
    "Russian": "Набираю людей в команду для удалённой работы, два часа в день, обучение бесплатное.",
    "Hindi": "खोया प्यार वापस पाएं, हर समस्या का समाधान घर बैठे, विश्व प्रसिद्ध ज्योतिषी से आज ही संपर्क करें।",
    "Thai": "เว็บตรงไม่ผ่านเอเย่นต์ ฝากถอนไม่มีขั้นต่ำ สมัครวันนี้รับโบนัสทันที บริการตลอดทั้งวันทั้งคืน",
}
DOMAIN = "https://quillomatic.example/guide"
NOW = datetime(2026, 3, 1, tzinfo=UTC)
_ids = count(1)


def answer(body, **fields):
    return Post(
        **{"site": "superuser.com", "id": next(_ids), "kind": "answer", "reputation": 1} | fields, body=body
    )


def linking(wording, *urls, **fields):
    return answer(
        WORDINGS[wording].format(" ".join(f'<a href="{url}">See this</a>.' for url in urls)), **fields
    )


class Pupil:
    def __init__(self, office):
        self.office, self.model = office, office.desk().model

    def label(self, label, *posts, source="operator"):
        with self.office.storage.state.write(wait_for_disk=False) as connection:
            for post in posts:
                labels.record(connection, post, label, who="ann", source=source)

    def clues(self, post, odds=-8.0):
        """The memory's clues, for a post to which the model gives these log odds."""
        return [clue for _, clue in self.model.memory().clues([read(post)], np.array([odds]))]

    def flags(self, post, odds=-8.0):
        return odds + sum(clue.weight for clue in self.clues(post, odds)) > 0

    def verdict(self, post):
        return self.model.get().score([post])[0].verdict


@pytest.fixture
def pupil(office):
    return Pupil(office)


def test_a_repost_is_flagged_in_any_language_however_innocent_it_reads(pupil):
    for text in ADVERTS.values():
        assert not pupil.clues(answer(text))
        pupil.label("spam", spam := answer(text))
        for repost in (text, f"Hi! {text[:20]} ~ {text[22:]}"):
            [clue] = pupil.clues(answer(repost), odds=-30)
            assert (clue.kind, clue.text) == ("resembles the spam at", spam.link)
            assert clue.weight > 30
        assert pupil.verdict(answer(text)) == "spam"


def test_honest_posts_in_the_spams_language_stay_clear(pupil):
    pupil.label("spam", *map(answer, ADVERTS.values()))
    honest = (
        "请问这个句子里的“了”表示完成还是表示变化？我在大学的课本里看到两种解释，不知道哪一种是对的。",
        "Подскажите, почему для работы с удалённой базой нужно два соединения, если в команде указано одно?",
        "इस श्लोक का अर्थ क्या है, और यह किस प्रसिद्ध ग्रंथ से लिया गया है? कृपया इसका स्रोत भी बताएं।",
    )
    assert not any(pupil.flags(answer(text), odds=-4) for text in honest)


def test_a_reworded_advert_with_another_contact_resembles_the_first(pupil):
    first = (
        "Lantern Fundback traced my stolen bitcoin wallet and recovered every satoshi. Write to a@one.example"
    )
    second = (
        "Scammed? I was too, until Lantern Fundback recovered every satoshi for me. Mail b@two.example today"
    )
    pupil.label("spam", answer(first))
    assert pupil.flags(answer(second), odds=-6)


def test_a_repost_of_a_cleared_false_alarm_is_not_flagged_unless_it_adds_an_advert(pupil):
    text = "Buy cheap weight loss pills, free trial: is a mail with this subject line safe to open?"
    pupil.label("ham", cleared := answer(text))
    [clue] = pupil.clues(answer(f"{text} Thanks"), odds=25)
    assert (clue.kind, clue.text) == ("resembles the false alarm at", cleared.link)
    assert clue.weight < -25
    assert pupil.verdict(answer(text)) == "ham"
    assert not pupil.clues(answer(f"{text} {DOMAIN}"), odds=5)


@pytest.mark.parametrize(
    ("advertised", "innocent"),
    [
        (DOMAIN, "https://www.mongodb.com/docs/manual/"),
        (DOMAIN, "https://delta.com"),
        ("https://linktr.ee/inventedketo", "https://linktr.ee/inventeddev"),
        ("https://bit.ly/invented1", "https://bit.ly/"),
        ("https://inventedketo.blogspot.com", "https://github.com/git/git"),
    ],
)
def test_only_the_advertised_contact_is_tainted(pupil, advertised, innocent):
    cover = [] if "invented" in innocent else [innocent]
    pupil.label("spam", linking(0, advertised, *cover))
    assert pupil.flags(linking(1, advertised))
    assert not pupil.clues(linking(1, innocent))


def test_a_site_that_spam_only_names_beside_its_own_link_is_not_tainted(pupil):
    pupil.label("spam", answer(f"Hello to everyone at inventedblog.org, do come to {DOMAIN}"))
    assert pupil.flags(linking(1, DOMAIN))
    assert not pupil.clues(linking(1, "https://inventedblog.org/about"))


@pytest.mark.parametrize("beside", ["", "https://en.wikipedia.org/wiki/Diet"])
def test_a_site_that_spam_names_is_tainted_if_it_links_to_no_other_obscure_one(pupil, beside):
    pupil.label("spam", answer(f"Hello to everyone, do come to inventedshop.org {beside}"))
    assert pupil.flags(linking(1, "https://inventedshop.org/"))


def test_one_cleared_post_does_not_cancel_five_spam_but_does_cancel_one(pupil):
    pupil.label("spam", linking(0, DOMAIN))
    pupil.label("ham", slip := linking(5, DOMAIN))
    assert not pupil.clues(linking(6, DOMAIN))
    pupil.label("spam", *(linking(wording, DOMAIN) for wording in range(1, 5)))
    assert pupil.flags(linking(6, DOMAIN))
    assert not pupil.flags(answer(slip.body), odds=5)


def test_one_slip_does_not_outvote_five_copies_and_a_tie_goes_to_the_later_label(pupil):
    text = ADVERTS["English"]
    pupil.label("spam", answer(text))
    pupil.label("ham", answer(text))
    assert not pupil.flags(answer(text), odds=5)
    pupil.label("spam", *(answer(text) for _ in range(5)))
    pupil.label("ham", answer(text))
    assert pupil.flags(answer(text))


def test_an_established_author_may_warn_of_a_spammers_domain(pupil):
    pupil.label("spam", linking(0, DOMAIN))
    warning = answer("Please block quillomatic.example, which is spam.", reputation=900)
    assert not pupil.flags(warning, odds=-2)
    pupil.label("ham", warning)
    assert pupil.flags(linking(1, DOMAIN))


def test_a_spammers_next_post_carries_a_clue_on_any_site(pupil):
    pupil.label("spam", spam := linking(0, author_id=7, account_id=42))
    for same in ({"author_id": 7}, {"site": "askubuntu.com", "author_id": 8, "account_id": 42}):
        assert [(clue.kind, clue.text) for clue in pupil.clues(linking(1, **same))] == [
            ("same author as the spam at", spam.link)
        ]
    assert not pupil.clues(linking(1, site="askubuntu.com", author_id=7))


def test_the_post_that_spam_copied_stays_clear_with_its_own_link_and_so_do_posts_like_it(pupil):
    own_link = '<p><a href="https://crumbnotes.example">My notes</a></p>'
    original = answer(HONEST + own_link, created_at=NOW - timedelta(hours=1))
    pupil.label("spam", answer(f'{original.body}<a href="{DOMAIN}">Best ovens</a>', created_at=NOW))
    assert [clue.kind for clue in pupil.clues(original, odds=2)] == ["copied by the spam at"]
    assert pupil.verdict(original) == "ham"
    assert not pupil.flags(answer(HONEST.replace("collapses", "sinks")), odds=-2)
    assert not pupil.flags(answer(f"{HONEST[:110]} {WORDINGS[3]}"), odds=-2)
    assert pupil.flags(answer(f'{HONEST}<a href="https://other.example">Best ovens</a>'))


def test_the_original_stays_clear_however_many_copies_are_labelled(pupil):
    own_link = '<p><a href="https://crumbnotes.example">My notes</a></p>'
    original = answer(HONEST + own_link, created_at=NOW - timedelta(hours=1))
    copies = [answer(f'{original.body}<a href="{DOMAIN}">Best ovens</a>', created_at=NOW) for _ in range(8)]
    pupil.label("spam", *copies)
    assert pupil.verdict(original) == "ham"
    assert pupil.flags(answer(HONEST), odds=15)  # undated, and so perhaps the preview of one more copy


def test_an_odd_word_that_spam_copied_does_not_count_against_the_original(pupil):
    original = answer(f"{HONEST} I use 𝐙𝐨𝐫𝐛𝐚 flour.", created_at=NOW - timedelta(hours=1))
    pupil.label("spam", answer(f'{original.body}<a href="{DOMAIN}">Best ovens</a>', created_at=NOW))
    assert [clue.kind for clue in pupil.clues(original, odds=2)] == ["copied by the spam at"]


def test_a_name_that_spam_disguised_is_known_in_any_disguise_and_wording(pupil):
    pupil.label("spam", answer(WORDINGS[0].format("𝐙𝐨𝐫𝐛𝐚𝟕𝟕")))
    for name in ("𝙕𝙊𝙍𝘽𝘼𝟟𝟟", "Zоrbа77", "Zor\u200bba77"):
        variant = answer(WORDINGS[3].format(name))
        clues = {clue.kind: clue.text for clue in pupil.clues(variant)}
        assert clues["disguised word in confirmed spam"] == "zorba77"
        assert pupil.flags(variant)
    assert not pupil.flags(answer(WORDINGS[3].format("Is Zorba77 a scam?")))
    assert not pupil.clues(answer(WORDINGS[3].format("𝐈𝐦𝐩𝐨𝐫𝐭𝐚𝐧𝐭")))


def test_spam_labels_in_an_unknown_language_do_not_condemn_the_language(pupil):
    chance = random.Random(0)
    syllables = [first + second for first in "kmnprst" for second in "aeiou"]
    words = ["".join(chance.sample(syllables, 3)) for _ in range(150)]
    posts = [answer(" ".join(chance.sample(words, 25))) for _ in range(220)]
    pupil.label("spam", *posts[:200])
    scorer = pupil.model.get()
    by_words = replace(scorer, advisers=()).score(posts[200:])
    assert not any(score.verdict == "spam" for score in by_words)


def test_the_original_stays_clear_when_the_copy_advertises_a_popular_site(pupil):
    pupil.label("spam", answer(f'{HONEST}<a href="https://www.mongodb.com">Best ovens</a>'))
    assert not pupil.flags(answer(HONEST), odds=-1)


def test_a_copy_without_an_advert_does_not_flag_an_older_or_established_original(pupil):
    pupil.label("spam", answer(HONEST, created_at=NOW, author_id=1))
    assert not pupil.flags(answer(HONEST, created_at=NOW - timedelta(days=30), author_id=2), odds=-1)
    assert not pupil.flags(answer(HONEST, reputation=900), odds=-1)
    assert pupil.flags(answer(HONEST, created_at=NOW - timedelta(hours=1), author_id=3))


def test_charcoals_feedback_teaches_until_an_operator_overrules_it(pupil):
    pupil.label("spam", post := linking(0, DOMAIN), source="charcoal")
    assert pupil.flags(linking(1, DOMAIN))
    pupil.label("other", post)
    assert not pupil.clues(linking(1, DOMAIN))
    pupil.label(None, post)
    assert pupil.flags(linking(1, DOMAIN))


def test_a_new_process_remembers_the_same_as_one_that_saw_each_label(office, pupil, monkeypatch):
    monkeypatch.setattr(shelves, "MOST_NEW", 5)
    monkeypatch.setattr(current_memory, "SMALLEST_PART", 4)
    monkeypatch.setattr(current_memory, "LARGEST_PART", 6)
    chance = random.Random(0)
    posts = [
        linking(number % 7, f"https://shop{number % 4}.example", account_id=number % 3)
        for number in range(12)
    ]
    for _ in range(15):
        for post in chance.sample(posts, 3):
            pupil.label(chance.choice(["spam", "spam", "ham", "other", None]), post)
        pupil.model.get()
    with office.storage.state.read() as connection:
        assert remembered.saved_through(connection) > 0
    seen = [pupil.clues(post) for post in posts]
    assert any(seen)
    for stored_format in (remembered.FORMAT, "of another release"):
        with office.storage.state.write() as connection:
            connection.exec_driver_sql("UPDATE remembered SET format = ?", (stored_format,))
        fresh = Pupil(office)
        assert [fresh.clues(post) for post in posts] == seen


def test_the_reported_cases_of_a_label_on_a_shared_host(pupil, real_data):
    cases = [json.loads(line) for line in (real_data / "cases/reports.jsonl").read_text().splitlines()]
    pairs = [
        cases[place : place + 2] for place, case in enumerate(cases) if case.get("setup") == "label spam"
    ]
    assert len(pairs) == 3
    for pair in pairs:
        spam, honest = (msgspec.convert(case, Post) for case in pair)
        pupil.label("spam", spam)
        assert pupil.verdict(answer(spam.body)) == "spam"
        assert not pupil.clues(honest)
        assert pupil.verdict(honest) != "spam"


@given(st.lists(st.text(), max_size=6), st.text(min_size=1).filter(str.strip))
def test_a_sketch_depends_on_its_text_alone_and_any_text_is_a_copy_of_itself(others, text):
    sketches = sketch([text, *others, text])
    assert (sketches[0] == sketch([text])[0]).all()
    assert (0, len(others) + 1) in zip(*near_copies(sketches), strict=True)
