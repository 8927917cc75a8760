"""`sdml import` and `sdml export`. The posts are invented, but for those of the last test."""

import json
import subprocess
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from sdml.pipeline.importing import Import
from sdml.store.corpus import labelled
from sdml.store.database import Storage

DUMP = '<posts>\n<row Id="1" PostTypeId="1" Title="One"/>\n<row Id="2" PostTypeId="1" Title="Two"/>\n</posts>'


def post(number, **fields):
    return {
        "site": "superuser.com",
        "id": number,
        "kind": "question",
        "title": f"Post {number}",
        "label": "ham",
    } | fields


def report(number, feedback, on=1, updated=1):
    return {
        "id": number,
        "title": f"Report {number}",
        "link": f"//superuser.com/questions/{on}",
        "created_at": f"2024-05-{number:02}T10:00:00.000Z",
        "updated_at": f"2024-06-{updated:02}T10:00:00.000Z",
        "is_tp": "tp" in feedback,
        "is_fp": "fp" in feedback,
    }


def counts(sdml, *args):
    [tally] = sdml.json("import", *args)
    return [tally[name] for name in ("added", "updated", "duplicate", "skipped")]


def test_an_import_ends_with_counts_reasons_and_line_numbers(sdml):
    sdml("import", sdml.write("old.jsonl", [post(1), post(2)]))
    path = sdml.write(
        "new.jsonl", [post(1), post(2, label="spam"), post(3), {"id": 4}, post(5, label="\x1b[2J")]
    )
    assert sdml("import", path).stdout.splitlines() == [
        "1 added, 1 updated, 1 duplicate, 2 skipped",
        "  1 of those updated changed label",
        "  1 skipped: no title or body",
        f"    {path}, line 4",
        "  1 skipped: unreadable label",
        f"    {path}, line 5 ('\\x1b[2J')",
    ]


def test_importing_twice_changes_nothing_even_with_two_versions_far_apart(sdml, exported):
    path = sdml.write("posts.jsonl", [*map(post, range(5000)), post(0, title="Edited")])
    assert counts(sdml, path) == [5000, 0, 1, 0]
    before = exported()
    assert counts(sdml, path) == [0, 0, 5001, 0]
    assert exported() == before == [post(0, title="Edited"), *map(post, range(1, 5000))]


def test_an_export_imports_as_the_same_corpus_in_the_same_order(sdml):
    posts = [
        post(9, body="a\0b\u2028c\r\n\ud83d", author="René", author_id=-1, reputation=0),
        {"title": "No site", "id": 3, "label": "spam"},
        post(2**63 - 1, kind="answer", question_id=1, body=" x ", created_at="2024-05-01T12:00:00.5+02:00"),
    ]
    sdml("import", sdml.write("posts.jsonl", posts), sdml.write("reports.json", [[report(1, "tp")]]))
    first = sdml("export").stdout
    assert [json.loads(line)["id"] for line in first.split("\n")[:-1]] == [9, 3, 2**63 - 1, 1]
    assert '"2024-05-01T10:00:00.500000Z"' in first
    other = type(sdml)(sdml.folder / "other")
    other("import", "-", input=first)
    assert other("export").stdout == first


def test_a_file_whose_name_is_not_utf_8_imports(sdml):
    assert counts(sdml, sdml.write("caf\udce9.jsonl", [post(1), {}])) == [1, 0, 0, 1]


def test_a_bad_file_leaves_the_corpus_as_it_was(sdml, exported):
    sdml("import", sdml.write("first.jsonl", [post(1)]))
    bad = sdml.folder / "bad.json"
    bad.write_text(json.dumps([post(n, label="spam") for n in range(3000)])[:-40])
    error = sdml("import", sdml.write("good.jsonl", [post(2)]), bad, ok=False).stderr
    assert "bad.json" in error and "cut short" in error and "Nothing was imported" in error
    assert exported() == [post(1)]


def test_a_killed_import_leaves_whole_posts_and_the_next_one_finishes_it(sdml, storage, exported):
    def stored():
        with storage.corpus.read() as connection:
            return labelled.sizes(connection)["ham"]

    posts = list(map(post, range(20_000)))
    path = sdml.write("posts.jsonl", posts)
    with subprocess.Popen(sdml.command("import", path)) as process:
        while not stored() and process.poll() is None:
            pass
        process.kill()
    assert exported() == posts[: stored()]
    sdml("import", path)
    assert exported() == posts


def test_label_and_site_fill_in_only_what_is_missing(sdml, exported):
    path = sdml.write("posts.jsonl", [post(1, label=None, site=None)])
    assert "--label" in sdml("import", path, ok=False).stderr
    assert "host name" in sdml("import", path, "--site", "superuser", ok=False).stderr
    done = sdml(
        "import", path, sdml.write("own.jsonl", [post(2)]), "--label", "spam", "--site", "AskUbuntu.com"
    )
    assert "kept their own label" in done.stdout
    assert exported() == [post(1, label="spam", site="askubuntu.com"), post(2)]


def test_a_data_dump_counts_as_ham_but_never_over_spam(sdml, exported):
    sdml("import", sdml.write("spam.jsonl", [post(1, label="spam")]))
    dump = sdml.folder / "Posts.xml"
    dump.write_text(DUMP.replace("</posts>", '<row Id="3" Title="Gone" DeletionDate="2024-01-01"/></posts>'))
    assert "--site" in sdml("import", dump, ok=False).stderr
    said = sdml("import", dump, "--site", "superuser.com").stdout
    assert "count as ham" in said and "1 skipped: labelled as spam before" in said
    assert exported() == [post(1, label="spam"), post(2, title="Two")]


def test_the_next_report_takes_over_and_an_old_file_undoes_nothing(sdml, exported):
    old = sdml.write("old.json", [[report(2, "tp"), report(1, "fp"), report(3, "")]])
    assert counts(sdml, old) == [1, 0, 1, 1]
    assert [(each["title"], each["label"]) for each in exported()] == [("Report 2", "spam")]
    sdml("import", sdml.write("new.json", [[report(2, "tp fp", updated=2)]]))
    sdml("import", old)
    assert exported() == [post(1, title="Report 1", created_at="2024-05-01T10:00:00Z")]


def test_a_correction_outranks_the_reports_that_it_corrects(sdml, exported):
    files = sdml.write("fixed.jsonl", [post(1)]), sdml.write("reports.json", [[report(1, "tp")]])
    sdml("import", *files)
    assert counts(sdml, *files) == [0, 0, 2, 0]
    sdml("import", files[1])
    assert exported() == [post(1)]


versions = st.tuples(st.integers(1, 4), st.integers(1, 3))
histories = st.dictionaries(versions, st.sampled_from(["tp", "fp", "tp fp", ""]), min_size=1)


@settings(max_examples=25)
@given(histories, st.randoms(use_true_random=False))
def test_the_newest_labelled_report_wins_whatever_the_order_of_rows_and_runs(history, random):
    rows = [report(number, feedback, updated=day) for (number, day), feedback in history.items()]
    random.shuffle(rows)
    latest = {number: feedback for (number, _), feedback in sorted(history.items())}
    expected = [
        (f"Report {n}", {"tp": "spam", "fp": "ham"}[said]) for n, said in latest.items() if len(said) == 2
    ]
    with tempfile.TemporaryDirectory() as folder:
        storage, path = Storage(Path(folder, "sdml.db")), Path(folder, "rows.json")
        while rows:
            path.write_text(json.dumps([rows.pop() for _ in range(random.randint(1, len(rows)))]))
            Import(label=None, site=None, dates=None).run([path], storage)
        with storage.corpus.read() as connection:
            assert [(each.title, each.label) for each in labelled.all_posts(connection)] == expected[-1:]
        storage.close()


def test_real_files_import_once(sdml, real_data):
    samples = real_data / "samples"
    expected = {
        "metasmoke/fpkws.nbts.json": [422, 0, 44, 1],
        "dump/coffee.stackexchange.com/Posts.xml": [552, 0, 0, 40],
        "dump/datascience.meta.stackexchange.com/Posts.xml": [598, 0, 0, 26],
        "api/answers_with_body_2019.json": [30, 0, 0, 0],
        "api/questions_default_filter_v2.3_2023.json": [100, 0, 0, 0],
        "api/questions_deleted_owner_2018.json": [30, 0, 0, 0],
        "api/questions_with_answers_emacs_2014.json": [70, 0, 0, 0],
    }
    assert {name: counts(sdml, samples / name) for name in expected} == expected
    assert counts(sdml, *(samples / name for name in expected))[:2] == [0, 0]
    explorer = [
        samples / "data-explorer" / name for name in ("questions-and-answers.csv", "saved-by-excel.csv")
    ]
    *read, skipped = counts(sdml, *explorer, "--label", "ham", "--site", "stackoverflow.com")
    assert (sum(read), skipped) == (10_402, 0)  # some posts are there twice
    assert (
        "too many requests" in sdml("import", samples / "api/error_throttle_violation.json", ok=False).stderr
    )


def test_an_operators_label_keeps_who_and_when_through_import_and_export(sdml, exported, tmp_path):
    judged = post(1, label="spam", account_id=99, labelled_by="ana", labelled_at="2024-05-01T10:00:00Z")
    path = tmp_path / "labels.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in (post(2), judged, judged)))
    assert counts(sdml, path) == [2, 0, 1, 0]
    [line] = sdml("export", "--labels").stdout.splitlines()
    assert json.loads(line).items() >= judged.items()
    assert [row["label"] for row in exported()] == ["ham", "spam"]
