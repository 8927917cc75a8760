"""`sdml fetch ordinary` and plain `sdml fetch` against the stand-ins. The posts are invented."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from sdml.pipeline.fetching.site_walk import SURVIVAL_SECONDS, TOP_UP_SECONDS, Walk, next_round
from sdml.post import Post
from sdml.store.state.posts.scanned import posts as scanned

NOW = datetime.now(UTC).replace(microsecond=0)


def post(number, site="superuser.com", days=20, **fields):
    return Post(
        site=site, id=number, title="Why?", body="<p>So.</p>", created_at=NOW - timedelta(days=days), **fields
    )


def test_only_posts_that_have_stood_a_week_are_taken(sdml, network, exported):
    network.add(post(1, author="René", reputation=70))
    network.add(post(2, kind="answer", question_id=1, days=8))
    network.add(post(3, kind="answer", question_id=1, days=6))
    network.add(post(4, days=6))
    sdml("fetch", "ordinary")
    question, answer = exported()
    assert (question["author"], question["reputation"], question["label"]) == ("René", 70, "ham")
    assert (answer["id"], answer["kind"], answer["label"]) == (2, "answer", "ham")


def test_the_budget_holds_and_later_runs_reach_the_other_sites_first(sdml, network, exported):
    sites = [f"site{number}.stackexchange.com" for number in range(5)]
    for site in sites:
        for number in range(1, 151):
            network.add(post(number, site, days=8 + number))
    assert "Used 5 of 5 requests" in sdml("fetch", "ordinary", "--requests", 5).stdout
    assert len(network.api.requests) == 5
    sdml("fetch", "ordinary", "--requests", 2)
    assert Counter(each["site"] for each in exported()) == dict.fromkeys(sites, 100)
    sdml("fetch", "ordinary")
    assert len(exported()) == 750
    assert "has given its share" in sdml("fetch", "ordinary").stdout
    assert len(network.api.requests) == 12


def test_posts_of_one_second_are_all_reached(sdml, network, exported):
    for number in range(1, 251):
        network.add(post(number))
    sdml("fetch", "ordinary")
    assert len(exported()) == 250


def test_spam_and_flagged_posts_never_become_ordinary(sdml, network, metasmoke, storage, exported):
    for number in (1, 2, 3):
        network.add(post(number))
    metasmoke.report(post(1, label="spam"))
    flag = {
        "kind": "question",
        "text_hash": "",
        "stage": "full",
        "p_spam": 1,
        "verdict": "spam",
        "clues": "[]",
    }
    with storage.state.write() as connection:
        connection.execute(
            scanned.insert().values(site="superuser.com", id=2, seen_at=1, scored_at=1, flagged_at=1, **flag)
        )
    said = sdml("fetch").stdout
    assert "1 skipped: labelled as spam before" in said and "1 skipped: flagged by sdml" in said
    assert {each["id"]: each["label"] for each in exported()} == {1: "spam", 3: "ham"}


def test_the_list_of_sites_governs_and_an_unknown_site_stops_nothing(sdml, network, exported):
    for site in ("superuser.com", "askubuntu.com"):
        network.add(post(1, site))
    sdml.configure(sites={"include": ["closed.stackexchange.com", "askubuntu.com"]})
    assert "Left out closed.stackexchange.com" in sdml("fetch", "ordinary").stdout
    assert [each["site"] for each in exported()] == ["askubuntu.com"]


def test_a_spent_quota_keeps_what_was_fetched(sdml, network, exported):
    for site in ("superuser.com", "askubuntu.com"):
        network.add(post(1, site))
    sdml.configure(stackexchange={"max_requests_per_day": 3})
    assert "Stopped early" in sdml("fetch", "ordinary").stdout
    assert len(exported()) == 1
    assert "quota is spent" in sdml("fetch", "ordinary", ok=False).stderr


def test_with_no_metasmoke_key_fetch_says_how_to_get_one_and_goes_on(sdml, network, exported):
    network.add(post(1))
    network.faults.append("html")
    assert "Ask a Charcoal admin" in sdml("fetch").stderr
    assert len(exported()) == 1


def test_a_failing_metasmoke_does_not_keep_ordinary_posts_away(sdml, network, metasmoke, exported):
    network.add(post(1))
    sdml.configure(metasmoke={"key": "wrong"})
    assert "refused the key" in sdml("fetch", ok=False).stderr
    assert len(exported()) == 1


def test_a_site_that_has_given_enough_is_only_topped_up_once_a_month():
    now = NOW.timestamp()
    later = now + TOP_UP_SECONDS
    walks = {"full": Walk(posts=50_000, newest_read_at=now, to_date=1000)}
    assert next_round(["full"], walks, now, bounded=True) == []
    assert (
        next_round(["full"], walks, now, bounded=False)
        == next_round(["full"], walks, later, bounded=True)
        == ["full"]
    )
    assert walks["full"].query(later)["todate"] == later - SURVIVAL_SECONDS
    assert walks["full"].after(later, 100, oldest=5000).query(later)["todate"] == 1000
