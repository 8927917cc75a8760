"""What goes wrong over the months, and what the operators do to the installation."""

import json
import lzma
import shutil
from collections import Counter
from unittest.mock import patch

from sdml.clock import DAY, HOUR, MINUTE
from sdml.demo.stackexchange import Ban
from sdml.quota import KEYED_QUOTA
from sdml.store import database
from sdml.store.models import starter

NEXT_MIGRATION = """from alembic import op

revision, down_revision = "9999", "{last}"


def upgrade():
    op.execute("CREATE TABLE of_the_next_release (id INTEGER)")
"""


class Incidents:
    """`happen` takes the name of an incident's method. Spam is posted in the middle of most."""

    def __init__(self, rig, world, rng, patches):
        self.happened = Counter()
        self.faults = []  # promises that were seen to be broken
        self.held_model = None
        self._rig, self._world, self._rng, self._patches = rig, world, rng, patches

    def happen(self, name):
        if self._rig.daemon:
            self.happened[name] += 1
            getattr(self, name)()
        else:
            self._world.later(HOUR, self.happen, name)

    def dropped_feed(self):
        stand_in = self._rig.stand_in
        stand_in.refusing = True
        self._rig.drop_feed()
        self._world.post(spam=True)
        self._world.later(10 ** self._rng.uniform(0, 4), setattr, stand_in, "refusing", False)

    def bad_replies(self):
        self._rig.stand_in.faults.extend(self._rng.sample(["html", "truncate", Ban(), Ban(300), {}], 3))
        self._world.post(spam=True)

    def spent_quota(self):
        """Other tools on the address use up the day's requests, or all but part of the reserve."""
        self._rig.stand_in.api.used = KEYED_QUOTA - self._rng.choice((0, 500))
        self._world.post(spam=True)

    def restart(self):
        self._stop_for(self._rng.uniform(5, HOUR))

    def kill(self):
        self._world.post(spam=True)
        self._stop_for(10, kill=True)

    def reboot(self):
        """The machine comes up with its clock a year behind, and then has it set."""
        self._stop_for(5 * MINUTE, kill=True)
        self._rig.clock.reboot()
        self._set_clock(-365 * DAY, 20 * MINUTE)

    def clock_back_an_hour(self):
        self._set_clock(-HOUR, 0)

    def clock_a_month_ahead(self):
        self._set_clock(30 * DAY, self._rng.uniform(MINUTE, 6 * HOUR))

    def block(self):
        self._must("block", "domain", f"pills{self._rng.randrange(10**6)}.example")

    def backup(self):
        self._must("backup", folder := self._rig.config.with_name("backup"))
        shutil.rmtree(folder, ignore_errors=True)

    def rollback(self):
        self._must("models", "--rollback")
        self.held_model = self._active_model()

    def release(self):
        if self._active_model() != self.held_model:
            self.faults.append("The rollback did not hold.")
        self._must("models", "--release")
        self.held_model = None

    def upgrade(self):
        """The next release has a new format for each database, and a new starter model."""
        before = {model["id"] for model in self._models()}
        self._world.post(spam=True)
        self._rig.run(0)
        self._stop_for(MINUTE)
        release = self._rig.config.with_name("next-release")
        migrations = shutil.copytree(database.MIGRATIONS, release / "migrations")
        for history in ("state", "corpus", "models"):
            last = max(script.name[:4] for script in (migrations / history).glob("0*.py"))
            (migrations / history / "9999_next.py").write_text(NEXT_MIGRATION.format(last=last))
        (release / "starter").write_bytes(starter.STARTER_FILE.read_bytes() + lzma.compress(b""))
        self._patches.enter_context(patch.object(database, "MIGRATIONS", migrations))
        self._patches.enter_context(patch.object(starter, "STARTER_FILE", release / "starter"))
        self._world.later(2 * MINUTE, self._check_models_kept, before)

    def _check_models_kept(self, before):
        # The new starter, and the model that is rebuilt on it, may take the places of the oldest two.
        if len(evicted := before - {model["id"] for model in self._models()}) > 2:
            self.faults.append(f"The upgrade evicted models {sorted(evicted)}.")

    def _stop_for(self, seconds, *, kill=False):
        self._rig.stop(kill=kill)
        self._world.post(spam=True)
        self._world.later(seconds, self._rig.start)

    def _set_clock(self, step, corrected_after):
        """The step comes in the middle of a backoff, which it must neither cut short nor stretch."""
        clock = self._rig.clock
        self._rig.stand_in.api.next_backoff = 30
        self._world.post(spam=True)
        self._rig.run(10)
        clock.error += step
        self._world.post(spam=True)
        if corrected_after:
            self._world.later(corrected_after, setattr, clock, "error", 0)

    def _must(self, *args):
        ending = self._rig.command(*args)
        if not ending.succeeded:
            self.faults.append(f"'sdml {args[0]}' failed: {ending.output}")
        return ending.output

    def _models(self):
        lines = self._must("models", "--json").splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def newest_model(self):
        return max(model["id"] for model in self._models())

    def _active_model(self):
        return next(model["id"] for model in self._models() if model["active"])
