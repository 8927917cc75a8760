"""What a label belongs to, and what can take it back."""

import random
import sqlite3
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

import pytest
from alembic.command import upgrade
from alembic.config import Config
from msgspec.json import encode
from sqlalchemy import create_engine

from sdml.model import edits
from sdml.model.score import Clue, Score
from sdml.post import Post
from sdml.review.filters import read_filter, waiting
from sdml.store import flags
from sdml.store.database import MIGRATIONS, Database
from sdml.store.state.posts import scanned, search, tallies
from sdml.store.state.review import decisions, labels
from sdml.store.state.review.decisions import AlreadyDecided, Seen, TextChanged

SPAM = Score(0.98, 0.02, 3.9, "spam")
EVER = range(0, 2**40, 2**40)
PREVIEW = {"stage": "preview", "body": "Burn fat fast with this natural ..."}


def teaching(office):
    with office.storage.state.read() as connection:
        return {row.post.body: row.label for row in labels.standing(connection).values()}


@pytest.mark.parametrize("arrives", ["before the key", "after the key"])
def test_a_label_on_a_preview_passes_to_the_full_text_and_can_be_undone(office, arrives):
    desk, preview = office.desk(), office.scan(1, **PREVIEW)
    if arrives == "before the key":
        office.scan(1)
    desk.decide([Seen.of(preview)], "spam", who="ada", action="a")
    full = office.scan(1)
    assert (office.labels(), teaching(office)) == ({1: "spam"}, {full.body: "spam"})
    desk.undo("a", who="ada")
    assert (office.labels(), teaching(office)) == ({}, {})


@pytest.mark.parametrize("edit", [{"title": "Another title"}, {"body": "<p>Quite other words.</p>"}])
def test_a_label_on_a_preview_does_not_pass_to_an_edit(office, edit):
    desk, preview = office.desk(), office.scan(1, **PREVIEW)
    desk.decide([Seen.of(preview)], "ham", who="ada", action="a")
    office.scan(1, **edit)
    assert office.labels() == {}
    with pytest.raises(TextChanged):
        desk.decide([Seen.of(preview)], "spam", who="bo", action="b")


@pytest.mark.parametrize("label", ["ham", None])
@pytest.mark.parametrize("text", [{}, {"body": "<p>An edit.</p>"}], ids=["full text", "edit"])
def test_the_latest_label_on_a_post_is_the_only_one_that_teaches(office, label, text):
    desk = office.desk()
    desk.label(office.scan(1, **PREVIEW), "spam", who="ada")
    full = office.scan(1, **text)
    desk.label(full, label, who="ada")
    assert teaching(office) == ({full.body: label} if label else {})


def test_an_operator_outranks_charcoal_whose_reversal_unteaches(office):
    desk, post, unseen = office.desk(), office.scan(1), Post(site="askubuntu.com", id=9, body="Never scanned")

    def feedback(post, label):
        with office.storage.state.write() as connection:
            return labels.record(connection, post, label, who="Charcoal", source="charcoal")

    assert [feedback(post, "spam"), feedback(post, "spam"), feedback(unseen, "spam")] == [True, False, True]
    assert teaching(office) == {post.body: "spam", unseen.body: "spam"}
    assert [len(desk.waiting(waiting(show))) for show in ("", "settled")] == [0, 1]
    desk.label(post, "ham", who="ada")
    feedback(post, "other")
    feedback(unseen, None)
    assert teaching(office) == {post.body: "ham"}
    desk.label(post, None, who="ada")
    assert teaching(office) == {post.body: "other"}
    office.scan(1, body="Edited into something else")
    assert len(desk.waiting(waiting())) == 1


def test_spam_that_an_editor_added_teaches_their_words_and_not_the_authors(office):
    post = Post(site="superuser.com", id=1, body="<p>Reboot it.</p><p>Buy pills</p>", author="owner")
    score = Score(0.98, 0.02, 3.9, "spam", (Clue(edits.CLUE, "Buy pills", 9),))
    scan = scanned.Scan(post, score, "full", 1, edit=edits.Edit(added="<p>Buy pills</p>", editor="vandal"))
    with office.storage.state.write() as connection:
        flags.store(connection, [scan], 1)
    office.desk().label(post, "spam", who="ada")
    assert (office.labels(), teaching(office)) == ({1: "spam"}, {"<p>Buy pills</p>": "spam"})


@dataclass
class Story:
    """What should be true of one post, worked out with no database."""

    id: int
    is_preview: bool = True
    edits: int = 0
    labels: list = field(default_factory=list)  # a stack of (action, label, edits)

    @property
    def post(self):
        body = "The first words ..." if self.is_preview else "<p>The first words, and the rest.</p>"
        return Post(site="superuser.com", id=self.id, title=f"Edit {self.edits}", body=body)

    @property
    def last_label(self):
        return self.labels[-1][1] if self.labels else None

    @property
    def label(self):
        return self.last_label if self.labels and self.labels[-1][2] == self.edits else None


class Shift:
    """Two operators whose screens go stale as posts arrive, complete and are edited. Replies get lost."""

    def __init__(self, connection, seed):
        self.connection, self.rng = connection, random.Random(seed)
        self.stories, self.sent, self.undone = [], [], {}
        self.screens, self.steps = {"ada": [], "bo": []}, {"ada": [], "bo": []}
        self.mirror, self.revision, self.happened = {}, 0, Counter()
        self.arrive("")

    def store(self, story):
        scan = scanned.Scan(story.post, SPAM, "preview" if story.is_preview else "full", time.time())
        flags.store(self.connection, [scan], time.time())

    def arrive(self, _):
        self.stories.append(Story(len(self.stories) + 1))
        self.store(self.stories[-1])

    def complete(self, _):
        story = self.rng.choice(self.stories[-3:])
        story.is_preview = False
        self.store(story)

    def edit(self, _):
        story = self.rng.choice(self.stories[-3:])
        story.edits, story.is_preview = story.edits + 1, story.is_preview and self.rng.random() < 0.5
        self.store(story)

    def look(self, who):
        wave = self.rng.sample(self.stories[-3:], self.rng.randint(1, min(len(self.stories), 2)))
        self.screens[who] = [(story, story.edits, Seen.of(story.post, story.label)) for story in wave]

    def press(self, who):
        screen, label = self.screens[who], self.rng.choice(["spam", "ham", "other", None])
        action = f"{who} {self.rng.random()}"

        def send():
            seen = [seen for *_, seen in screen]
            return [
                post.id for post in decisions.decide(self.connection, seen, label, who=who, action=action)
            ]

        is_edited = any(story.edits != edits for story, edits, _ in screen)
        if is_edited or any(story.label != seen.label for story, _, seen in screen):
            with pytest.raises(TextChanged if is_edited else AlreadyDecided) as refusal:
                send()
            self.happened[refusal.typename] += 1
        elif changed := [each for each, *_ in screen if label != (each.label if label else each.last_label)]:
            assert send() == [story.id for story in changed]
            for story in changed:
                story.labels.append((action, label, story.edits))
            self.steps[who].append((action, changed))
            self.sent.append((send, [story.id for story in changed]))

    def undo(self, who):
        if self.steps[who]:
            action, stories = self.steps[who].pop()
            mine = [story for story in stories if story.labels[-1][0] == action]
            for _ in range(self.rng.choice([1, 2])):
                undone = decisions.undo(self.connection, action, who=who)
                assert [post.id for post in undone.reopened] == [story.id for story in mine]
                assert len(undone.overruled) == len(stories) - len(mine)
            for story in mine:
                story.labels.pop()
            self.happened.update(undone=len(mine), overruled=len(undone.overruled))

    def resend(self, _):
        if self.sent:
            send, answer = self.rng.choice(self.sent)
            assert send() == answer
            assert labels.last_revision(self.connection) == self.revision
            self.happened["resent"] += 1

    def check(self):
        connection, stories = self.connection, self.stories
        stored = {item.post.id: item.label for item in search.find(connection, search.Filter())}
        assert stored == {story.id: story.label for story in stories}
        standing, revision = labels.standing(connection), labels.last_revision(connection)
        assert {row.post.id: row.label for row in standing.values()} == {
            story.id: story.last_label for story in stories if story.last_label
        }
        assert all(standing[story.post.key].post == story.post for story in stories if story.label)
        for key, before, after in labels.changes(connection, self.revision, revision):
            assert self.mirror.pop(key, None) == before
            self.mirror |= {key: after} if after else {}
        assert self.mirror == standing
        counted = tallies.flags_by_period(connection, EVER)
        assert counted == Counter((0, story.last_label) for story in stories)
        self.revision = revision


def test_two_operators_arrivals_edits_undo_and_lost_replies_never_misplace_a_label(office):
    happened = Counter()
    for seed in range(6):
        with office.storage.state.write() as connection:
            shift = Shift(connection, seed)
            weights = {"arrive": 1, "complete": 2, "edit": 1, "look": 7, "press": 8, "undo": 3, "resend": 1}
            for move in shift.rng.choices(list(weights), list(weights.values()), k=120):
                getattr(shift, move)(shift.rng.choice(["ada", "bo"]))
                shift.check()
            happened += shift.happened
            connection.rollback()
    assert all(
        happened[kind] >= 5 for kind in ("TextChanged", "AlreadyDecided", "undone", "overruled", "resent")
    )


def test_a_database_of_the_first_release_keeps_its_labels_and_becomes_searchable(tmp_path):
    path, config, now = tmp_path / "old.db", Config(), time.time()
    config.set_main_option("script_location", str(MIGRATIONS))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(MIGRATIONS / "state"))
    engine = create_engine(f"sqlite:///{path}")
    with engine.begin() as config.attributes["connection"]:
        upgrade(config, "0002")
    engine.dispose()
    first, edited, second = (
        Post(site="superuser.com", id=id, body=body)
        for id, body in ((1, "First"), (1, "Edited"), (2, '<b>Cheap</b> <a href="//pills.example">pills</a>'))
    )
    with closing(sqlite3.connect(path)) as old, old:
        for post, label in ((edited, None), (second, "spam")):
            old.execute(
                "INSERT INTO posts (site, id, kind, text_hash, stage, p_spam, verdict, seen_at, scored_at, "
                "flagged_at, label, clues, body) "
                "VALUES (?, ?, 'question', ?, 'full', 1, 'spam', ?, ?, ?, ?, '[]', ?)",
                (post.site, post.id, post.text_hash, now - 2, now, now, label, post.body),
            )
        for post, label in ((first, "spam"), (edited, "ham"), (edited, None), (second, "spam")):
            row = (post.site, post.id, post.text_hash, label, encode(post))
            old.execute("INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, 'ada', 1, '', ?)", row)

    with closing(Database(path, "state")) as state, state.read() as connection:
        assert {row.post: row.label for row in labels.standing(connection).values()} == {
            first: "spam",
            second: "spam",
        }
        for wanted in (read_filter(text='"cheap pills"'), read_filter(domain="pills.example")):
            assert [(item.post.id, item.label) for item in search.find(connection, wanted)] == [(2, "spam")]
        assert tallies.flags_by_period(connection, EVER) == {(0, "spam"): 2}
        assert tallies.flags_by_delay(connection, EVER, [1, 10]) == [0, 2]
        assert tallies.by_period(connection, "posts", EVER) == {0: 2}
        assert connection.exec_driver_sql("SELECT count(*) FROM verdicts WHERE who = 'ada'").scalar() == 5
