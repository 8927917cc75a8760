"""The scheduler and the quota's arithmetic, on a fake clock."""

import runpy
import statistics
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sdml.clock import DAY, HOUR
from sdml.live.schedule import followups, scheduler
from sdml.live.schedule.jobs import WEIGHTS, Job
from sdml.live.schedule.scheduler import Scheduler
from sdml.live.schedule.traffic import Traffic
from sdml.quota import Quota

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "scripts/bench_scheduler.py"))
NOW = 1_700_000_000
FULL = Quota.fresh(keyed=True, reserve=0.1, cap=None)


def holding(*jobs):
    schedule = Scheduler(Traffic({}))
    for job in jobs:
        schedule.traffic.note_event(job.site, job.seen_at)
        schedule.add(job)
    return schedule


def job(site, id=1, reason="event", age=0):
    return Job.later(reason, site, NOW - age, question_id=id)


def test_a_quiet_day_gives_prompt_verdicts():
    day = BENCHMARK["simulate"](10_000, defaults=False, hours=6)
    assert BENCHMARK["p95"](day.waits) < 45 and BENCHMARK["p95"](day.suspicious_waits) < 10
    assert day.violations == day.unserved == 0


def test_a_busy_day_fits_in_the_quota_and_starves_no_site():
    day = BENCHMARK["simulate"](40_000, defaults=False, hours=4)
    assert statistics.mean(day.waits) < 200 and max(day.waits) < 25 * 60
    assert BENCHMARK["p95"](day.suspicious_waits) < 10
    assert day.violations == day.unserved == 0


def test_suspicious_previews_go_first_and_may_use_the_last_of_the_bucket():
    schedule = holding(job("a.com", age=5000), job("b.com", reason="suspicious"))
    low = replace(FULL, drawn=FULL.burst - 2)
    assert schedule.take(NOW, low).site == "b.com"
    assert schedule.take(NOW, low) is None
    assert schedule.take(NOW, FULL).site == "a.com"


def test_the_site_where_spam_is_likelier_goes_first_and_that_is_learned():
    jobs = job("drupal.stackexchange.com", age=60), job("tex.stackexchange.com", age=60)
    assert holding(*jobs, *(job(f"{n}.com", age=-99) for n in range(9))).take(NOW, FULL).site == jobs[0].site
    schedule = holding(*jobs)
    for _ in range(200):
        schedule.traffic.note_flag(jobs[1].site)
    assert schedule.take(NOW, FULL).site == jobs[1].site


def test_rechecks_ride_in_spare_ids_and_never_displace_an_event():
    schedule = holding(*(job("a.com", id, "grace", age=99) for id in range(1, 200)), job("a.com", 500))
    batch = schedule.take(NOW, FULL)
    assert 500 in batch.ids and len(batch.ids) == scheduler.MOST_IDS


def test_catching_up_is_held_to_a_small_share_of_the_quota():
    schedule = holding(*followups.catch_up((f"{n}.com" for n in range(700)), NOW, NOW))
    taken = sum(schedule.take(now, FULL) is not None for now in range(NOW, NOW + DAY, 120))
    assert 170 < taken < 0.07 * FULL.spendable


def test_the_queue_stays_bounded_and_keeps_what_is_suspicious(monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_DUE_JOBS", 3)
    schedule = holding(
        *(job("a.com", id, age=id) for id in range(1, 6)), job("a.com", 9, "suspicious", age=99)
    )
    assert {each.question_id for each in schedule.shed(NOW)} == {3, 4, 5}
    assert len(schedule.shed(NOW + DAY)) == 3


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.com", "b.com"]),
            st.integers(1, 3),
            st.sampled_from(list(WEIGHTS)),
            st.integers(-20, 20),
        )
    )
)
def test_every_job_is_served_once_when_due_and_no_request_is_repeated(fields):
    jobs = [replace(job(*each), seq=seq) for seq, each in enumerate(fields)]
    schedule = holding(*jobs)
    batches = [(now, batch) for now in range(NOW, NOW + 30) if (batch := schedule.take(now, FULL))]
    assert sorted(each.seq for _, batch in batches for each in batch.jobs) == list(range(len(jobs)))
    assert all(
        each.due_at <= now and each.question_id in batch.ids for now, batch in batches for each in batch.jobs
    )
    assert len({(batch.site, batch.ids) for _, batch in batches}) == len(batches)


@given(st.sampled_from([300, 10_000]), st.floats(0, 0.9), st.none() | st.integers(0, 500))
def test_a_greedy_daemon_spends_its_share_over_the_whole_day_and_no_more(maximum, reserve, cap):
    quota = Quota.fresh(keyed=maximum > 300, reserve=reserve, cap=cap)
    allowed, spent, by_noon = quota.spendable, 0, 0
    for now in range(NOW, NOW + DAY, 600):
        while (quota := quota.at(now)).credit >= 1:
            spent += 1
            quota = quota.charged(now, paced=True).answered(
                now, remaining=maximum - spent, maximum=maximum, backoff=None
            )
        by_noon = spent if now <= NOW + DAY / 2 else by_noon
    assert 0.95 * allowed - 2 <= spent <= allowed
    assert by_noon <= 0.7 * allowed + 2
    assert quota.at(NOW + DAY + 60).spendable == allowed


def test_the_little_that_other_tools_leave_is_not_spent_at_once():
    quota = FULL.at(NOW).answered(NOW, remaining=1100, maximum=10_000, backoff=None)
    assert quota.spendable == 100 and quota.at(NOW).credit <= 25


def test_a_day_that_other_tools_began_is_probed_hourly_for_its_end():
    quota = FULL.answered(NOW, remaining=900, maximum=10_000, backoff=None)
    assert quota.spendable == 0 and round(quota.ready_at() - NOW) == HOUR
    assert quota.answered(NOW + HOUR, remaining=9999, maximum=10_000, backoff=None).spendable == 8999
