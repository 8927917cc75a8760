"""Labels, list entries and waves bring stored posts into the queue. All posts are invented."""

import time
from datetime import UTC, datetime

import pytest

from sdml.clock import DAY, HOUR
from sdml.post import Post
from sdml.review.looking_back.workers import looking_back
from sdml.review.waves import group
from sdml.store.state.posts import search
from sdml.store.state.review import labels

WORDINGS = (
    "I had the same error after the update. Reinstalling the driver fixed it for me. {}",
    "Check whether the service is running, then look at the log file for details. {}",
    "My colleague rebuilt the index overnight, and the queries were quick again. {}",
    "Purge the old kernels before the boot partition fills up. {}",
    "The proof goes by induction on the length of the longest chain. {}",
    "A torque wrench saves the carbon seatpost from being crushed. {}",
)
DOMAIN = '<a href="https://quillomatic.example/guide">This guide</a> explains it.'


class Watch:
    """The workers, stepped by hand."""

    def __init__(self, office):
        self.office, self.desk = office, office.desk()
        self.restart()

    def restart(self):
        self._workers = looking_back(self.office.storage.state, self.desk.model)

    def scan(self, id, ending=DOMAIN, wording=None, **fields):
        body = WORDINGS[(id if wording is None else wording) % len(WORDINGS)].format(ending)
        return self.office.scan(id, "ham", **{"kind": "answer", "body": body, "author_id": id} | fields)

    def label(self, post, label):
        with self.office.storage.state.write() as connection:
            labels.record(connection, post, label, who="ann")

    def queue(self):
        for worker in self._workers:
            while worker.step() == 0:
                pass
        waves = self.desk.queue(search.Filter(standings=("spam", "unsure"), label="none"))
        return [sorted(item.post.id for item in wave.members) for wave in waves]


@pytest.fixture
def watch(office):
    return Watch(office)


def test_a_label_brings_back_recent_posts_that_are_still_up(office, watch):
    watch.scan(3, at=time.time() - 4 * DAY)
    watch.scan(2, at=time.time() - 2 * DAY)
    office.delete(watch.scan(4, at=time.time() - DAY))
    watch.scan(5, "")
    labelled = watch.scan(1)
    assert watch.queue() == []
    watch.label(labelled, "spam")
    assert watch.queue() == [[2]]
    assert watch.desk.stored("superuser.com", 2).verdict == "spam"


def test_a_label_finds_copies_and_the_authors_other_posts_even_after_a_restart(watch):
    labelled = watch.scan(1, "", account_id=42)
    watch.scan(2, "Thanks", wording=1)
    watch.scan(3, "", site="askubuntu.com", account_id=42)
    watch.scan(4, "")
    assert watch.queue() == []
    watch.label(labelled, "spam")
    watch.restart()
    assert sorted(watch.queue()) == [[2], [3]]


def test_taking_a_label_back_releases_what_it_raised(watch):
    labelled = watch.scan(1, "")
    watch.scan(2, "", wording=1)
    watch.label(labelled, "spam")
    assert watch.queue() == [[2]]
    watch.label(labelled, None)
    assert watch.queue() == []


def test_a_list_entry_looks_back_and_its_removal_releases_the_posts(sdml, watch):
    watch.scan(1, reputation=900)
    watch.scan(2, "")
    assert watch.queue() == []
    sdml("block", "domain", "quillomatic.example")
    assert watch.queue() == [[1]]
    sdml("unlist", "domain", "quillomatic.example")
    assert watch.queue() == []


@pytest.mark.parametrize(
    "shared", [{"ending": DOMAIN}, {"ending": "", "wording": 0}], ids=["contact", "text"]
)
def test_three_new_accounts_raise_each_other_as_a_wave(watch, shared):
    for id in (1, 2):
        watch.scan(id, **shared)
    assert watch.queue() == []
    watch.scan(3, **shared, site="askubuntu.com")
    assert watch.queue() == [[1, 2, 3]]
    watch.scan(4, **shared)
    assert watch.queue() == [[1, 2, 3, 4]]
    _, score = watch.desk.read("superuser.com", 1)
    assert any(clue.kind.startswith("wave of new accounts") for clue in score.clues)
    assert watch.queue() == [[1, 2, 3, 4]]


def test_a_wave_leaves_out_the_honest_post_that_it_copies(watch):
    watch.scan(1, "", wording=0)
    for id in (2, 3, 4):
        watch.scan(id, f"https://shop{id}.example", wording=0)
    assert watch.queue() == [[2, 3, 4]]


@pytest.mark.parametrize(
    "fields",
    [
        lambda id: {"account_id": 42},
        lambda id: {"reputation": 900},
        lambda id: {"ending": '<a href="https://www.mongodb.com/docs">The manual</a>'},
        lambda id: {"ending": '<a href="https://github.com/pytorch/pytorch">The source</a>'},
        lambda id: {"created_at": datetime.fromtimestamp(time.time() - id * 5 * HOUR, UTC)},
    ],
    ids=["one account", "established authors", "a popular site", "a project", "far apart"],
)
def test_these_are_no_wave(watch, fields):
    for id in (1, 2, 3):
        watch.scan(id, **fields(id))
    assert watch.queue() == []


def test_grouping_asks_about_shared_contacts_once_and_joins_a_large_wave():
    links = " ".join(f"https://shop{number}.example" for number in range(1000))
    posts = [Post(body=links), Post(body=f"See {links}")]
    posts += [Post(body=WORDINGS[0].format(number)) for number in range(300)]
    asked = []
    groups = group(posts, lambda contacts: asked.append(contacts) or contacts)
    assert [(len(each.members), len(each.contacts)) for each in groups] == [(2, 1000), (300, 0)]
    assert len(asked) == 1
