"""Every format, as people really save it. The posts are invented."""

import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import msgspec
import py7zr
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.sources.files import Skipped, read_post, read_posts, read_records
from sdml.sources.files.json_document import read as read_document
from sdml.sources.records.fields import RecordReader

WHEN = datetime(2024, 5, 21, 10, tzinfo=UTC)
POST = Post(
    site="superuser.com",
    id=1234,
    kind="answer",
    title="Café; or tea, then?",
    body='<p>Say "tea".</p>\n<p>Now.</p>',
    author="René",
    reputation=2500,
    created_at=WHEN,
    label="spam",
)
FIELDS = {name: value for name, value in msgspec.to_builtins(POST).items() if value is not None}
LINE = json.dumps(FIELDS, ensure_ascii=False) + "\n"
XML = """<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="1" PostTypeId="1" CreationDate="2024-05-21T10:00:00.000" Title="Café?" Body="&lt;p&gt;a&#x1B;" />
  <row Id="2" PostTypeId="2" ParentId="1" Body="So." OwnerUserId="-1" OwnerDisplayName="Community" />
  <row Id="3" PostTypeId="5" Body="A tag's wiki." />
</posts>"""


def table(rows=(FIELDS,), **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def seven_zip(files):
    packed = io.BytesIO()
    with py7zr.SevenZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(text, name)
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def zstd(data):
    packed = io.BytesIO()
    with xopen(packed, "wb", format="zst", threads=0) as file:
        file.write(data)
    return packed.getvalue()


SHAPES = {
    "lines": LINE,
    "array": json.dumps([FIELDS]),
    "indented": json.dumps(FIELDS, indent=2),
    "page": json.dumps({"has_more": False, "items": [FIELDS]}, indent=1),
    "other keys": json.dumps({name.upper(): str(value) for name, value in FIELDS.items()} | {"tags": []}),
    "csv": table(),
    "tsv": table(delimiter="\t"),
    "semicolons": table(delimiter=";", quoting=csv.QUOTE_ALL),
    "title and empty rows": "sep=,\nSpam of May\n,,,\n\n" + table() + ",,,\n\n",
}
SAVES = {
    "plain": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}
PACKS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd,
    "zip": lambda data: zipped({"posts": data}),
    "7z": lambda data: seven_zip({"posts": data}),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("save", SAVES)
def test_a_file_as_people_save_it_gives_the_same_post(read, shape, save):
    assert read(SAVES[save](SHAPES[shape])) == [POST]


@pytest.mark.parametrize("pack", PACKS)
def test_packing_is_told_by_content_and_a_cut_is_noticed(read, pack):
    packed = PACKS[pack](LINE.encode() * 3000)
    assert read(packed) == [POST] * 3000
    for size in (len(packed) // 2, len(packed) - 5):
        with pytest.raises(SdmlError, match="cut short"):
            read(packed[:size])


@pytest.mark.parametrize(
    ("field", "spellings"),
    {
        "created_at": [
            *("2024-05-21 10:00:00", "2024-05-21T12:00:00+02:00", "2024-05-21 10:00:00 UTC", "1716285600"),
            *("1716285600000", "21/05/2024 10:00", "5/21/24 10:00 AM", "21.05.2024 10:00", "45433.41666667"),
            *("Tue, 21 May 2024 10:00:00 GMT", "May 21, 2024 12:00 GMT+2", "2024/05/21 10:00"),
        ],
        "label": ["SPAM", " Spam ", "tpu-", "TP", "1", "TRUE", "yes", "true positive"],
        "reputation": ["2,500", "2.500", "2 500", "2500.0", "2.5E+03"],
        "id": ["1,234", "1234.0", "1.234E+03"],
        "kind": ["Answer", "2"],
        "site": ["https://SuperUser.com/"],
    }.items(),
)
def test_another_spelling_gives_the_same_value(read, field, spellings):
    rows = [FIELDS | {field: spelling} for spelling in spellings]
    assert read("".join(json.dumps(row) + "\n" for row in rows)) == read(table(rows)) == [POST] * len(rows)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("id", value) for value in (2**63, 1.5, 1.234, -1, True, "1.23E+07")),
        *(("created_at", value) for value in ("May", "2024-02-30", 1e30, "21 May 2024 10:00 CST")),
        ("created_at", "0001-01-01T00:00:00+05:00"),
        *(("label", value) for value in ("maybe", -1)),
        ("reputation", 10**30),
        ("body", {"html": "x"}),
        ("site", "a\0.com"),
    ],
)
def test_a_value_that_cannot_be_trusted_skips_its_record_alone(read, field, value):
    first, skipped, last = read(LINE + json.dumps(FIELDS | {field: value}) + "\n" + LINE)
    assert (first, skipped.where, skipped.reason, last) == (POST, "line 2", f"unreadable {field}", POST)


@pytest.mark.parametrize("broken", ['{"title": "a",', "{", "not json", '{"title": "cut', "{}", "12"])
def test_a_broken_first_line_does_not_hide_the_rest(read, broken):
    skipped, post = read(f"{broken}\n{LINE}")
    assert (skipped.where, post) == ("line 1", POST)


def test_a_later_date_settles_the_order_and_otherwise_the_user_is_asked(tmp_path):
    path = tmp_path / "dates.csv"
    path.write_text("title,date\na,01/02/2024\nb,25/02/2024\n")
    assert [post.created_at.month for _, post in read_records(path)] == [2, 2]
    path.write_text("title,date\na,01/02/2024\n")
    with pytest.raises(SdmlError, match=r"line 2.*01/02/2024.*--dates"):
        list(read_records(path))
    assert [post.created_at.month for _, post in read_records(path, dates="mdy")] == [1]
    assert list(read_posts(path)) == [Post(title="a")]


@pytest.mark.parametrize("shape", ["%s", "[%s]"])
def test_half_an_emoji_is_replaced_and_a_nul_is_kept(read, shape):
    assert read(shape % r'{"title": "a\ud83d \udc00 \ud83d\ude00\u0000"}') == [
        Post(title="a\ufffd \ufffd 😀\0")
    ]


def test_every_record_of_metasmoke_comes_out_and_the_link_says_which_post_it_is(read):
    row = {"title": "a < b", "link": "//superuser.com/a/7", "user_link": "//superuser.com/u/42", "why": "x"}
    flags = [
        (True, False, False),
        (False, True, False),
        (False, False, True),
        (True, False, True),
        (None,) * 3,
    ]
    rows = [row | {"id": 900, "is_tp": tp, "is_fp": fp, "is_naa": naa} for tp, fp, naa in flags]
    for content in (json.dumps(rows), "\n".join(map(json.dumps, rows)), table(rows)):
        posts = read(content)
        assert [post.label for post in posts] == ["spam", "ham", "ham", None, None]
        assert {(post.key, post.kind, post.author_id) for post in posts} == {
            ("superuser.com/7", "answer", 42)
        }


def test_a_saved_api_response_gives_questions_and_their_answers(read):
    item = {
        "question_id": 7,
        "title": "Won&#39;t it?",
        "link": "https://superuser.com/questions/7/x",
        "creation_date": int(WHEN.timestamp()),
        "owner": {"reputation": 5},
        "answers": [{"answer_id": 8, "question_id": 7, "body": "No."}],
    }
    question, answer = read(json.dumps({"items": [item], "quota_max": 300}))
    assert (question.title, question.reputation, question.created_at) == ("Won't it?", 5, WHEN)
    assert (answer.key, answer.kind, answer.label) == ("superuser.com/8", "answer", None)


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "askubuntu.com/Posts.xml": XML.encode("utf-8-sig"),
        "askubuntu.com-Posts.xml": XML.replace("utf-8", "utf-16").encode("utf-16"),
        "askubuntu.com.7z": seven_zip({"Badges.xml": "<badges/>", "Posts.xml": XML, "Users.xml": "<users/>"}),
    }.items(),
    ids=["folder", "utf-16", "7z"],
)
def test_a_data_dump_takes_its_site_from_its_name(read, name, content):
    assert read(content, name) == [
        Post(site="askubuntu.com", id=1, title="Café?", body="<p>a\ufffd", created_at=WHEN),
        Post(
            site="askubuntu.com",
            id=2,
            kind="answer",
            question_id=1,
            body="So.",
            author="Community",
            author_id=-1,
        ),
        Skipped("line 5", "not a question or an answer"),
    ]
    assert read(content, name, site="superuser.com")[0].site == "superuser.com"


def test_a_reader_may_stop_early_in_a_large_archive(tmp_path):
    path = tmp_path / "big.7z"
    path.write_bytes(seven_zip({"posts": LINE * 20_000}))
    posts = read_posts(path)
    assert next(posts) == POST
    posts.close()


def test_the_data_explorers_link_columns_are_read(read):
    row = {"Post Link": '{\n "id": 7,\n "title": "Why?"\n}', "User Link": '{"id": 42}', "Body": "So."}
    assert read(table([row]), site="x.com") == [
        Post(site="x.com", id=7, title="Why?", body="So.", author_id=42)
    ]


def test_rows_keep_their_line_numbers_and_unquoted_text_keeps_its_quotation_marks(read):
    assert read('title\tbody\n"Best" pills\tx\n"two\nlines"\ty\na\tb\tc\n') == [
        Post(title='"Best" pills', body="x"),
        Post(title="two\nlines", body="y"),
        Skipped("line 5", "more values than columns", "is a separator in the text not quoted?"),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Best pills', "x"), ('A 5" disk', "y"), ("Last", "z")],
        [("One", '"Best pills'), ("Two", 'a 5"'), ("Last", "z")],
        [('"Best pills', "x"), ("Last", "z")],
    ],
)
def test_a_stray_quotation_mark_in_a_tsv_joins_no_rows(read, rows):
    text = "".join(f"{title}\t{body}\n" for title, body in [("title", "body"), *rows])
    assert read(text) == [Post(title=title, body=body) for title, body in rows]


@pytest.mark.parametrize(
    ("title", "code_page"),
    [
        ("Não consigo abrir a conexão – “erro” de £5", "cp1252"),
        ("Как открыть файл в программе?", "cp1251"),
        ("ファイルを開く方法を教えてください", "cp932"),
    ],
)
def test_a_code_page_is_noticed_however_late_its_first_letter_comes(read, title, code_page):
    filler = f"{'a' * 100_000}\n" * 3
    assert read(f"title\n{filler}{title}\n".encode(code_page))[-1].title == title


def test_one_damaged_character_does_not_spoil_a_file_in_utf8(read):
    assert [post.title for post in read(b"title\nCaf\xc3\xa9\n\xffa\n")] == ["Café", "\ufffda"]


def test_a_joined_row_gives_its_question_once_and_each_answer(read):
    rows = (
        "QuestionId,QuestionTitle,Tags,AnswerId,AnswerBody\n1,Why?,<a>,2,So.\n1,Why?,<a>,3,Thus.\n4,How?,,,\n"
    )
    assert [(post.id, post.kind, post.question_id, post.title, post.body) for post in read(rows)] == [
        (1, "question", None, "Why?", None),
        (2, "answer", 1, "Why?", "So."),
        (3, "answer", 1, "Why?", "Thus."),
        (4, "question", None, "How?", None),
    ]


def test_of_two_ids_the_one_before_the_text_is_the_posts(read):
    assert read("Id,Title,Id,AccountId\n1,Why?,42,99\n") == [Post(id=1, title="Why?", account_id=99)]
    with pytest.raises(SdmlError, match="two columns are named 'id'"):
        read("Id,Reputation,Id,Title\n42,5,1,Why?\n")


def test_the_made_up_posts_of_a_dump_are_skipped(read):
    rows = read(XML.replace('Id="1"', 'Id="1000000001"', 1).replace('Id="2"', 'Id="1000000010"', 1))
    assert ["not a real post" in row.reason for row in rows] == [True, True, False]


def test_one_object_is_read_as_a_line_is():
    exact = msgspec.structs.asdict(POST) | {"account_id": 99}
    assert read_post(exact) == read_post(exact | {"id": "1,234"}) == Post(**exact)
    assert read_post({"title": "a\ud83d"}).title == "a\ufffd"
    with pytest.raises(SdmlError, match="no title or body"):
        read_post({"id": 1})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_callers_own_error_is_not_blamed_on_the_file(read, pack):
    def before_read():
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        read(pack(LINE.encode()), before_read=before_read)


ENTITY_BOMB = '<!DOCTYPE posts [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><posts><row Body="&b;"/></posts>'
REFUSED = {
    "not UTF-8": "title\nCafé\n".encode("utf-16-le"),
    "header with a 'title' or 'body'": "name,age\nx,1\n",
    "two columns are named": "title,Title\na,b\n",
    "line 2 opens a quotation": 'title,body\na,"cut\nshort\n',
    "line 3 is not valid JSON: the file is cut short": '[\n{"title": "a"},\n{"title": "b',
    "line 2 is not valid JSON": '[\n{"title": oops}]',
    "not valid XML: the file is cut short": XML[:-30],
    "DOCTYPE": ENTITY_BOMB,
    "holds <users>": "<users/>",
    "line 1 is nested deeper": "[" * 100_000,
    "nested deeper": "<posts>" * 100,
    "one Posts.xml": zipped({"a": LINE, "b": LINE}),
    "Save it as CSV": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, cause):
    with pytest.raises(SdmlError, match=f"Cannot read .*file: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b'{"title": "', b"a"),
        (b'[{"title": "', b"}"),
        (b"[", b" "),
        (b'<posts><row Body="', b">"),
        (b'title\n"', b"a" * 99 + b"\n"),
        (LINE.encode(), b" " * 99 + b"\n"),
        (b"INSERT INTO `posts` (`title`) VALUES ('", b"a"),
        (b"-- dump\n", b"\0"),
        (LINE.encode(), b"\n"),
        (b"title\n", b"\n"),
        (LINE.encode(), b"junk\n"),
    ],
    ids=range(11),
)
def test_a_decompression_bomb_is_refused_at_a_limit(read, start, filler):
    gibibyte = gzip.compress(filler * ((1 << 20) // len(filler))) * 1024
    with pytest.raises(SdmlError, match="limit"):
        read(gzip.compress(start) + gibibyte)


def test_a_record_past_a_limit_is_skipped(read):
    lines = [
        json.dumps({"body": "a" * 1_000_001}),
        *('{"title": "a", "x": %s}' % ("[" * n + "]" * n) for n in (40, 9999)),
    ]
    *skipped, post = read("\n".join([*lines, LINE]))
    assert ["limit" in each.reason for each in skipped] == [True] * 3
    assert post == POST


@pytest.mark.parametrize("text", [LINE, table(), XML.partition('  <row Id="2"')[0], f"[{LINE},"])
def test_a_post_comes_out_of_a_pipe_that_is_still_open(text):
    code = (
        "import sys; from sdml.sources.files import read_posts; next(read_posts('-'));"
        "assert not {'py7zr', 'xopen', 'dateutil', 'requests', 'sqlalchemy'} & sys.modules.keys()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as reader:
        reader.stdin.write(text.encode())
        reader.stdin.flush()
        assert reader.wait(timeout=60) == 0


def in_chunks(data, size):
    return (data[at : at + size] for at in range(0, len(data), size))


@given(st.lists(st.text().map("x{}".format)), st.integers(1, 30), st.sampled_from([None, 1]), st.booleans())
def test_a_json_document_reads_the_same_however_it_arrives(titles, size, indent, escaped):
    page = {"n": 123, "items": [{"title": title, "x": [1.5, None, {}]} for title in titles], "ok": True}
    data = json.dumps(page, indent=indent, ensure_ascii=escaped).encode()
    assert [post.title for _, post in read_document(in_chunks(data, size), RecordReader())] == titles


@given(st.sampled_from([*SHAPES.values(), XML]), st.data())
def test_damage_never_gives_any_other_error(tmp_path_factory, text, data):
    content = bytearray(text.encode())
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        marks = st.sampled_from([bytes([mark]) for mark in b'"\\[]{},\n\r\0<&9'])
        content[at : at + data.draw(st.integers(0, 9))] = data.draw(marks | st.binary(max_size=3))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert all(msgspec.json.encode(item) for item in read_posts(path))
    except SdmlError as error:
        assert str(error).startswith("Cannot read")
