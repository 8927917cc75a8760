"""Setting the machine's clock, pauses that the API asks for, and what /healthz makes of a queue."""

import pytest
from live_helpers import ham, query, spam

from sdml.clock import DAY, HOUR, MINUTE
from sdml.demo.stackexchange import Ban
from sdml.settings.load import load_settings
from sdml.store.state.daemon.limiter import Limiter


@pytest.mark.parametrize("steps", [[-HOUR], [30 * DAY, -30 * DAY]], ids=str)
@pytest.mark.parametrize("then", ["nothing", "a restart", "a reboot"])
def test_a_clock_step_neither_stalls_fetching_nor_breaks_a_backoff(rig, stand_in, steps, then):
    rig.start().scan(ham(1))
    for id, step in enumerate(steps, 2):
        stand_in.api.next_backoff = 30
        rig.scan(ham(id))
        rig.clock.error += step
        rig.scan(spam(id + 10))
        rig.run(MINUTE)
    if then != "nothing":
        rig.stop()
        if then == "a reboot":
            rig.clock.reboot()
        stand_in.add(spam(50))
        rig.start().run(MINUTE)
        assert rig.row(spam(50))["verdict"] == "spam", "what was missed meanwhile is caught up on"
    assert rig.scan(spam(99))["stage"] == rig.row(spam(12))["stage"] == "full"
    assert (stand_in.api.violations, rig.healthz()) == ([], 200)


def test_a_pause_that_the_last_release_stored_by_a_wrong_clock_stalls_nothing(rig, sdml):
    rig.clock.error = 30 * DAY
    rig.start().scan(ham(1))
    rig.stop()
    query(sdml.database, "DELETE FROM notes WHERE name = 'clock'")
    rig.clock.error = 0
    assert rig.start().scan(ham(2))["stage"] == "full"


def test_polling_goes_by_stack_exchanges_clock(rig, stand_in, sdml):
    sdml.configure(daemon={"poll_stack_overflow": True})
    rig.clock.error = 30 * DAY
    rig.start().scan(ham(1, site="stackoverflow.com"))
    rig.run(10 * MINUTE)
    stand_in.add(dropped := spam(2, site="stackoverflow.com"))
    rig.run(20 * MINUTE)
    assert rig.row(dropped)["verdict"] == "spam"


@pytest.mark.parametrize(("ban", "pause"), [(Ban(), 60), (Ban(300), 300), (Ban(7200), 7200)])
def test_a_429_page_pauses_every_caller_for_as_long_as_it_asks(rig, stand_in, sdml, ban, pause):
    rig.start().scan(ham(1))
    stand_in.faults.append(ban)
    rig.scan(ham(2))
    another = Limiter(rig.storage.state, load_settings(sdml.config).stackexchange)
    assert another.quota().ready_at() - another.now() > pause - 10
    rig.run(pause + 700)
    banned, resumed = list(stand_in.api.requests)[2:4]
    assert resumed.at - banned.at > pause and rig.row(ham(2))["stage"] == "full"


def test_doctor_does_not_wait_out_a_long_pause_and_names_a_wrong_clock(rig, stand_in, monkeypatch):
    monkeypatch.setattr("sdml.live.monitor.doctor.Doctor._check_feed", lambda _: "Left out.")
    stand_in.network.sites["stackoverflow.com"] = {}
    stand_in.faults.append(Ban(600))
    rig.start().scan(ham(1))
    began = rig.clock.true
    assert "asked for a pause" in rig.command("doctor").output and rig.clock.true == began
    rig.run(HOUR)
    rig.clock.error = -2.5 * HOUR
    assert "clock is 2 h off" in rig.command("doctor").output


def test_healthz_fails_while_events_wait_and_nothing_moves_whatever_the_cause(rig, stand_in):
    rig.start().run(2 * HOUR)
    assert rig.healthz() == 200, "an empty queue is not a stalled one"
    stand_in.faults.extend(["html"] * 100)
    rig.publish(ham(1))
    rig.run(25 * MINUTE)
    assert rig.healthz() == 200
    rig.run(10 * MINUTE)
    assert rig.healthz() == 503 and "none has been fetched" in rig.problems["stalled"]
    stand_in.faults.clear()
    rig.run(30 * MINUTE)
    assert rig.healthz() == 200
    rig.publish(ham(2))
    rig.run(0)
    rig.clock.sleep(HOUR)  # in which no worker takes a step
    assert rig.healthz() == 503


def test_a_daemon_that_may_make_no_requests_is_healthy(rig, sdml):
    sdml.configure(stackexchange={"max_requests_per_day": 0})
    rig.start().publish(ham(1))
    rig.run(2 * HOUR)
    assert rig.healthz() == 200


def test_a_gap_is_caught_up_on_while_a_later_page_of_the_last_one_waits(rig, stand_in, sdml):
    rig.start().scan(ham(1))
    for id in range(2, 104):
        stand_in.add(ham(id))
    stand_in.api.next_backoff = 600
    rig.drop_feed()
    rig.run(MINUTE)
    assert query(sdml.database, """SELECT 1 FROM jobs WHERE CAST(job AS TEXT) LIKE '%"page":2%'""")
    stand_in.add(missed := spam(200))
    rig.drop_feed()
    rig.run(HOUR)
    assert rig.row(missed)["verdict"] == "spam"
