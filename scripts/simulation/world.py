"""What happens on the invented network, and what its operators do. It keeps the truth to check against."""

from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from heapq import heappop, heappush
from itertools import count

from msgspec.structs import replace

from sdml.clock import DAY, HOUR, MINUTE
from sdml.demo.metasmoke import timestamp
from sdml.demo.network import frame_of
from sdml.post import Post
from sdml.review.desk import new_action
from sdml.store.state.review.decisions import Seen

SITES = {"stackoverflow.com": 5, "superuser.com": 2, "askubuntu.com": 2, "cooking.stackexchange.com": 1}
OPERATORS = ("ada", "bo", "cy")
THREADS_KEPT = 10 * DAY  # by the stand-in, whose own memory must not be taken for the daemon's
TOOLS = ("cron", "ssh", "the compiler", "my editor", "the installer", "a container", "the debugger")
FAULTS = ("fail", "hang", "print a warning", "exit early", "ignore my settings", "use the wrong path")
PILLS = ("Keto Burn Max", "Slim Core Gummies", "Alpha Trim Pro", "Keto Glow Plus")


class World:
    def __init__(self, rig, metasmoke, rng, *, spam_share):
        self.spam = {}  # by key
        self.lasting = set()  # the keys of spam that stays up for days
        self.labels = {}  # what the operators last said of each post
        self.posts = 0
        self._rig, self._metasmoke, self._rng, self._spam_share = rig, metasmoke, rng, spam_share
        self._agenda, self._order, self._ids = [], count(), count(1000, 7)
        self._questions = defaultdict(list)
        self._unreviewed = []

    def later(self, seconds, action, *args):
        heappush(self._agenda, (self._rig.clock.true + seconds, next(self._order), action, args))

    def run_until(self, end):
        while self._agenda and self._agenda[0][0] <= end:
            at, _, action, args = heappop(self._agenda)
            self._rig.run(at - self._rig.clock.true)
            action(*args)
        self._rig.run(end - self._rig.clock.true)

    def open(self):
        """The daemon catches up only on sites that it has heard from, so it first hears from each."""
        for site in SITES:
            self._rig.publish(spam := self._advert(site))
            self._follow(spam, lasts=True)
            self.posts += 1

    def plan_day(self, posts):
        for _ in range(posts):
            self.later(self._rng.uniform(0, DAY), self.post)
        for hour in (9, 14, 21):
            self.later(hour * HOUR, self._review)

    def post(self, *, spam=False):
        rng = self._rng
        [site] = rng.choices(list(SITES), list(SITES.values()))
        is_spam = spam or rng.random() < self._spam_share
        post = self._advert(site) if is_spam else self._honest(site)
        if self._questions[site] and rng.random() < 0.4:
            question = rng.choice(self._questions[site][-20:])
            post = replace(post, kind="answer", question_id=question.id, title=question.title)
        elif not is_spam:
            self._questions[site].append(post)
            self.later(THREADS_KEPT, self._forget, post)
        if rng.random() < 0.03:
            self._rig.stand_in.api.next_backoff = 10
        frame = self._rig.stand_in.add(post, votes=0 if is_spam else rng.randrange(3))
        if site != "stackoverflow.com" or rng.random() > 0.1:  # its feed drops some, which only polling finds
            self._rig.send(frame)
        if rng.random() < 0.1:  # one action can make several events
            self.later(rng.uniform(0, 5), self._bump, post)
        self.posts += 1
        if is_spam:
            self._follow(post, lasts=spam or rng.random() < 0.5)
        elif rng.random() < 0.02:
            self._unreviewed.append(post)

    def _honest(self, site):
        rng, id = self._rng, next(self._ids)
        tool, fault = rng.choice(TOOLS), rng.choice(FAULTS)
        lines = [
            f"When I run it from {rng.choice(TOOLS)} it does not {rng.choice(FAULTS)}." for _ in range(8)
        ]
        return Post(
            site=site,
            id=id,
            title=f"Why does my script {fault} when I run it from {tool}?",
            body=f"<p>{' '.join(lines)} What am I doing wrong?</p>\n<pre><code>error {id}</code></pre>",
            author=f"user{id}",
            author_id=id,
            reputation=rng.choice((1, 21, 101, 900)),
        )

    def _advert(self, site):
        id, pill = next(self._ids), self._rng.choice(PILLS)
        link = f"https://{pill.replace(' ', '').lower()}{id // 500}.example"
        return Post(
            site=site,
            id=id,
            title=f"{pill} Reviews: Weight Loss Pills, Price, Side Effects & Free Trial",
            body=f"<p>{pill} is a natural weight loss supplement that burns belly fat. Buy now and get your "
            f'free trial from the official website <a href="{link}">{link}</a></p>',
            author=f"offers{id}",
            author_id=id,
            reputation=1,
        )

    def _follow(self, spam, *, lasts):
        self.spam[spam.key] = spam
        self._unreviewed.append(spam)
        self.later(MINUTE, self._report, spam)
        # Moderators remove the rest within two seconds to three hours.
        self.later(2.5 * DAY if lasts else 10 ** self._rng.uniform(0.3, 4), self._delete, spam)
        if lasts:
            self.lasting.add(spam.key)

    def _report(self, spam):
        now = timestamp(datetime.fromtimestamp(self._rig.clock.true, UTC))
        self._metasmoke.report(replace(spam, label="spam"), created_at=now, updated_at=now)

    def _bump(self, post):
        threads = self._rig.stand_in.network.sites[post.site]
        if thread := threads.get(post.question_id or post.id):
            self._rig.send(frame_of(thread))

    def _delete(self, post):
        with suppress(KeyError):  # it went with its question
            self._rig.stand_in.delete(post)

    def _forget(self, question):
        # No answer comes to a question in its last days, so no spam goes before its time.
        if question in self._questions[question.site]:
            self._questions[question.site].remove(question)
            self.later(3 * DAY, self._delete, question)

    def _review(self):
        """Label what has come in. Now and then a key slips, and the label is undone."""
        if not self._rig.daemon:
            return
        desk, who = self._rig.desk, self._rng.choice(OPERATORS)
        waiting, self._unreviewed = self._unreviewed, []
        for item in filter(None, (desk.stored(post.site, post.id) for post in waiting)):
            right, wrong = ("spam", "ham") if item.post.key in self.spam else ("ham", "spam")
            if self._rng.random() < 0.1:
                desk.decide([Seen.of(item.post)], wrong, who=who, action=(slip := new_action()))
                desk.undo(slip, who=who)
            desk.label(item.post, right, who=who)
            self.labels[item.post.key] = right
