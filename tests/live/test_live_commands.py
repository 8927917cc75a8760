"""run, demo, status, backup and doctor, as their users call them."""

import gzip
import json
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
import requests
from live_helpers import (
    HAM_BODY,
    HAM_TITLE,
    SITE,
    SPAM_BODY,
    SPAM_TITLE,
    answer,
    ham,
    query,
    spam,
    stored,
    until,
)


def test_run_flags_reports_refuses_a_twin_backs_up_and_stops_cleanly(sdml, stand_in, spawn, tmp_path):
    daemon = spawn("run")
    url = daemon.url
    until(lambda: stand_in.subscribers)
    stand_in.publish(spam(10, title=f"{SPAM_TITLE} \x1b[2J"))
    until(lambda: daemon.logged("confirmed"))
    [line] = daemon.logged(r"\bflag\b")
    assert f"https://{SITE}/questions/10" in line and "p_spam" in line and "clues" in line

    assert requests.get(f"{url}healthz").json()["ok"]
    assert "sdml_flags_total 1.0" in requests.get(f"{url}metrics").text
    assert "already running" in sdml("run", ok=False).stderr
    [status] = until(lambda: [each for each in sdml.json("status") if each["feed_age"]])
    assert (status["running"], status["flags"], status["quota_max"]) == (True, 1, 10_000)
    assert status["quota_remaining"] == 10_000 - stand_in.api.used

    copies = sdml("backup", tmp_path / "copy").stdout.split()
    assert "already exists" in sdml("backup", tmp_path / "copy", ok=False).stderr
    assert daemon.stop() == 0
    assert "not running" in sdml("status").stdout
    assert not daemon.logged("invented|Traceback|\x1b")

    for file in sdml.folder.glob("sdml*.db*"):
        file.unlink()
    assert len([shutil.copy(copy, sdml.folder) for copy in copies]) == 3
    assert [flag["id"] for flag in sdml.json("flags")] == [10]


def test_status_tells_of_a_daemon_that_has_stopped_writing(rig):
    rig.start().clock.sleep(100)
    assert "stored nothing for 1 min" in rig.command("status").output
    rig.run(rig.tick - 90)
    assert "stored nothing" not in rig.command("status").output


def test_with_no_network_run_says_so_once_mentions_demo_and_fails_its_health_check(sdml, spawn):
    sdml.configure(web={"listen": "127.0.0.1:0"}, daemon={"log_format": "json"})
    daemon = spawn("run")
    until(lambda: daemon.logged("Cannot reach.*sdml demo.*retrying"))
    assert requests.get(f"{daemon.url}healthz").status_code == 503
    assert "Cannot reach" in until(lambda: sdml.json("status")[0]["problems"].get("feed"))
    assert daemon.stop(signal.SIGINT) == 0
    events = [json.loads(line)["event"] for line in daemon.lines]
    assert events.count("feed problem") == events.count("no key") == 1


@pytest.mark.parametrize("include", [[], [SITE]])
def test_with_no_key_it_advises_choosing_sites_only_if_none_are_chosen(live, sdml, include):
    sdml.configure(stackexchange={"key": ""}, sites={"include": include})
    [line] = live.start().logged("no key")
    assert ("sites.include" in line["detail"]) == (not include)


def test_sigterm_does_not_wait_for_a_hanging_request(stand_in, spawn):
    daemon = spawn("run")
    stand_in.faults.append("hang")
    until(lambda: stand_in.subscribers)
    stand_in.publish(ham(10))
    until(lambda: stand_in.api.requests)
    assert daemon.stop() == 0
    assert not daemon.logged("timed out")


def test_kill_9_loses_no_post_and_repeats_no_flag(sdml, stand_in, spawn):
    rng, runs, posts = random.Random(4), [], []
    for lifetime in (0.2, 4.5):
        stand_in.drop_sockets()
        runs.append(daemon := spawn("run"))
        until(lambda: stand_in.subscribers)
        stand_in.publish(first := ham(len(posts) + 1))
        posts.append(first)
        stored(sdml.database, first)
        for _ in range(40):
            id = len(posts) + 1
            posts.append(rng.choice([ham(id), spam(id), answer(id, first.id, SPAM_BODY)]))
            stand_in.publish(posts[-1])
            time.sleep(lifetime / 40)
        daemon.stop(signal.SIGKILL)
    assert not sdml.json("status")[0]["running"]
    runs.append(spawn("run"))
    until(lambda: len(query(sdml.database, "SELECT id FROM posts WHERE stage = 'full'")) == len(posts))
    assert {flag["id"] for flag in sdml.json("flags")} == {
        post.id for post in posts if post.body == SPAM_BODY
    }
    links = [line.split("link=")[1].split()[0] for run in runs for line in run.logged(r"\] flag ")]
    assert links and len(links) == len(set(links))
    assert not stand_in.api.violations


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more_is_reported_and_recovered_from(sdml, stand_in, spawn):
    daemon = spawn("run")
    url, pid = daemon.url, daemon.process.pid
    until(lambda: stand_in.subscribers)
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    stand_in.publish(spam(10))
    until(lambda: daemon.logged("storage problem.*disk"))
    assert requests.get(f"{url}healthz").status_code == 503
    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    stored(sdml.database, spam(10), stage="full", verdict="spam")
    until(lambda: requests.get(f"{url}healthz").ok)


def test_the_demo_flags_its_invented_spam_and_leaves_nothing_behind(sdml):
    sdml.remove_databases()
    flags = sdml.json("demo")
    assert 6 <= len(flags) <= 15 and len({flag["site"] for flag in flags}) >= 4
    assert not list(sdml.folder.glob("sdml*"))


def test_the_demo_serves_its_page_until_it_is_stopped(spawn):
    demo = spawn("demo", "--listen", "127.0.0.1:0", "--rate", "100")
    until(lambda: demo.logged("all played"))
    assert "Keto Burn Max" in requests.get(demo.url).text
    assert demo.stop() == 0


def flags_match_scores(sdml, path):
    scores = [score for score in sdml.json("score", path) if score["verdict"] == "spam"]
    flags = sdml.json("demo", "--posts", path)
    assert sorted(flag["p_spam"] for flag in flags) == pytest.approx(
        sorted(score["p_spam"] for score in scores), abs=1e-4
    )
    assert {(score["site"], score["id"]) for score in scores if score["site"] and score["id"]} <= {
        (flag["site"], flag["id"]) for flag in flags
    }
    return flags


def test_the_demo_flags_what_score_does_whatever_the_posts_lack(sdml):
    posts = [
        {"title": SPAM_TITLE},
        {"body": SPAM_BODY, "site": SITE},
        {"body": SPAM_BODY, "kind": "answer", "id": 3},
        {"body": SPAM_BODY, "kind": "answer", "site": SITE, "id": 5, "question_id": 4, "title": HAM_TITLE},
        {"body": HAM_BODY, "kind": "answer", "site": SITE, "id": 7, "question_id": 6, "title": SPAM_TITLE},
        {"body": HAM_BODY, "kind": "answer", "site": SITE, "id": 9, "question_id": 8},
        {"body": SPAM_BODY, "title": SPAM_TITLE, "site": SITE, "id": 8},
        *(
            {"title": HAM_TITLE, "body": HAM_BODY, "site": f"site{n % 10}.example", "id": n}
            for n in range(1, 400)
        ),
    ]
    assert len(flags_match_scores(sdml, sdml.write("posts.jsonl", posts))) == 5


def test_the_demo_flags_what_score_does_on_real_posts(sdml, real_data):
    with (
        gzip.open(real_data / "corpus/reported.jsonl.gz") as reported,
        gzip.open(real_data / "corpus/ordinary/test.jsonl.gz") as ordinary,
    ):
        posts = [json.loads(line) for line in [*reported, *list(ordinary)[::40]]]
    posts = {(post["site"], post["id"]): post for post in posts}.values()  # some were reported twice
    assert len(flags_match_scores(sdml, sdml.write("posts.jsonl", posts))) > 50


def test_doctor_passes_sound_services_and_says_what_to_fix(sdml, stand_in):
    def examine():
        with subprocess.Popen(sdml.command("doctor", "--json"), stdout=subprocess.PIPE) as doctor:
            until(lambda: stand_in.publish(ham(10)) or doctor.poll() is not None)
            return doctor.returncode, {each["check"]: each for each in map(json.loads, doctor.stdout)}

    code, findings = examine()
    assert code == 0
    assert [findings[check]["result"] for check in ("database", "model", "feed", "api")] == ["ok"] * 4
    assert "Charcoal" in findings["metasmoke"]["detail"]

    stand_in.faults.append({"items": [{"question_id": 10, "answer_count": 1}]})
    assert "lack bodies and answers" in examine()[1]["api"]["detail"]

    sdml.configure(stackexchange={"key": "mistyped"}, metasmoke={"key": "invented"})
    code, findings = examine()
    assert (code, findings["api"]["result"], findings["metasmoke"]["result"]) == (1, "failed", "failed")
    assert "stackexchange.key" in findings["api"]["detail"]


def test_doctor_names_a_damaged_database_and_an_unreachable_feed(sdml):
    sdml.database.write_bytes(b"not a database" * 100)
    report = sdml("doctor", ok=False).stdout
    assert "not a database" in report and "stackexchange.websocket_url" in report
