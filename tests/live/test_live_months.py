"""A short run of the simulation. `scripts/simulate_months.py` is the long one."""

import shutil

from simulation.months import INCIDENTS, RESTARTS, simulate, still_growing


def test_six_eventful_days_break_no_promise(tmp_path, new_databases):
    for file in new_databases.glob("*.db"):
        shutil.copy(file, tmp_path)
    outcome = simulate(tmp_path, days=6, posts_a_day=5, nights_a_model=1000, seed=1)
    assert outcome.faults + still_growing(outcome.sizes) == []
    incidents = [*INCIDENTS, *RESTARTS, "rollback", "upgrade", "release"]
    assert all(
        outcome.counts[name] for name in [*incidents, "labels", "backoffs", "models built under a rollback"]
    )
    assert outcome.counts["spam shown"] > 10
