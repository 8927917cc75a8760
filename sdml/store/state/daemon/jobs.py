"""What the daemon's scheduler must not forget: its jobs, and each site's activity. Both are JSON here."""

from collections.abc import Collection, Mapping

import msgspec
from sqlalchemy import Column, Connection, Integer, LargeBinary, MetaData, Table, Text, bindparam, select

metadata = MetaData()
jobs = Table("jobs", metadata, Column("seq", Integer, primary_key=True), Column("job", LargeBinary))
sites = Table("sites", metadata, Column("site", Text, primary_key=True), Column("activity", LargeBinary))


def all_jobs[T](connection: Connection, kind: type[T]) -> list[T]:
    return [msgspec.json.decode(job, type=kind) for job in connection.scalars(select(jobs.c.job))]


def add_jobs(connection: Connection, by_seq: Mapping[int, object]) -> None:
    _put(connection, jobs, by_seq)


def remove_jobs(connection: Connection, seqs: Collection[int]) -> None:
    if seqs:
        connection.execute(
            jobs.delete().where(jobs.c.seq == bindparam("done")), [{"done": seq} for seq in seqs]
        )


def all_sites[T](connection: Connection, kind: type[T]) -> dict[str, T]:
    return {site: msgspec.json.decode(value, type=kind) for site, value in connection.execute(select(sites))}


def put_sites(connection: Connection, by_host: Mapping[str, object]) -> None:
    _put(connection, sites, by_host)


def _put[T](connection: Connection, table: Table, values: Mapping[T, object]) -> None:
    key, value = table.columns.keys()
    if rows := [{key: each, value: msgspec.json.encode(values[each])} for each in values]:
        connection.execute(table.insert().prefix_with("OR REPLACE"), rows)
