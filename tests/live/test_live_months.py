"""A short run of the simulation. `scripts/simulate_months.py` is the long one."""

import shutil

from simulation.incidents import Incidents
from simulation.months import simulate, still_growing


def test_twelve_eventful_days_break_no_promise(tmp_path, new_databases):
    for file in new_databases.glob("*.db"):
        shutil.copy(file, tmp_path)
    outcome = simulate(tmp_path, days=12, posts_a_day=5, nights_a_model=1000, seed=1)
    assert outcome.faults + still_growing(outcome.sizes) == []
    incidents = [name for name in vars(Incidents) if not name.startswith("_") and name != "happen"]
    assert all(
        outcome.counts[name] for name in [*incidents, "labels", "backoffs", "models built under a rollback"]
    )
    assert outcome.counts["spam shown"] > 15
