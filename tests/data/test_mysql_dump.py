"""The dump parser, against a writer that follows mysqldump and against damage. The posts are invented."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdml.errors import SdmlError
from sdml.sources.files import mysql_dump
from sdml.sources.records.fields import RecordReader

ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\r": r"\r", "\0": r"\0", "\x1a": r"\Z"}
)
HEAD = """-- MySQL dump 10.13
/*!40101 SET NAMES utf8mb4 */;
INSERT INTO `feedbacks` VALUES (1,'INSERT INTO `posts` VALUES (1);');
CREATE TABLE `posts` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `weight` decimal(10,2) COMMENT 'it''s a, b; c)',
  `body` mediumtext CHARACTER SET utf8mb4,
  `key` blob,
  `is_tp` tinyint(1) DEFAULT '0',
  PRIMARY KEY (`id`),
  FULLTEXT KEY `body` (`body`,`id`)
) ENGINE=InnoDB;
"""
TAIL = "INSERT INTO `posts_reasons` VALUES (1,2);\n-- Dump completed\n"
texts = st.lists(
    st.sampled_from([*"'\\\"(),;\n\0%_", "),(", "NULL", "\nINSERT INTO `posts` "]) | st.text(max_size=3)
)
bodies = st.lists(texts.map(lambda parts: "".join(parts) + "x"), min_size=1, max_size=5)


def dump(bodies, between=","):
    rows = (f"({n},-1.5,'{body.translate(ESCAPES)}',_binary '\\0',1)" for n, body in enumerate(bodies, 1))
    return f"{HEAD}INSERT INTO `posts` VALUES {between.join(rows)};\n{TAIL}".encode()


def parse(data, size=1 << 16):
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [record for _, record in mysql_dump.read(chunks, RecordReader())]


@settings(max_examples=200)
@given(bodies, st.integers(1, 300), st.sampled_from([",", ",\n", ";\r\nINSERT INTO `posts` VALUES\n"]))
def test_any_text_comes_back_however_the_dump_is_cut_into_chunks(bodies, size, between):
    assert [(each.id, each.post.body) for each in parse(dump(bodies, between), size)] == list(
        enumerate(bodies, 1)
    )


@settings(max_examples=300)
@given(bodies, st.data())
def test_damage_gives_records_or_a_message_and_the_same_in_any_chunks(bodies, data):
    content = bytearray(dump(bodies))
    for _ in range(data.draw(st.integers(1, 3))):
        at = len(content) - data.draw(st.integers(0, len(content)))
        marks = st.sampled_from([b"'", b"\\", b"(", b")", b",", b";", b"`"])
        content[at : at + data.draw(st.integers(0, 3))] = data.draw(marks | st.binary(max_size=2))

    def outcome(size):
        try:
            return parse(bytes(content), size)
        except SdmlError:
            return []

    assert outcome(data.draw(st.integers(1, 50))) == outcome(1 << 16)


def test_a_cut_anywhere_in_the_rows_is_noticed():
    data = dump(["it's", "two"])
    for size in range(len(HEAD) + len("INSERT INTO `posts` "), len(data) - len(TAIL) - 1):
        with pytest.raises(SdmlError, match=r"cut short .* line 13"):
            parse(data[:size])


def test_listed_columns_and_doubled_quotes_are_read_and_a_short_row_is_skipped():
    report, short = parse(
        b"INSERT INTO posts (is_tp, `title`, body) VALUES (1, 'it''s NULL', NULL), (1, 'x');"
    )
    assert (report.post.title, report.post.body, report.post.label) == ("it's NULL", None, "spam")
    assert short.where == "line 1, row 2"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [(TAIL, "no `posts` table"), ("INSERT INTO `posts` VALUES (1,'x');", "no CREATE TABLE")],
)
def test_a_dump_without_its_table_is_refused(sql, cause):
    with pytest.raises(SdmlError, match=cause):
        parse(sql.encode())
