"""Which post each open page or terminal is showing, so that two operators are steered to different ones."""

from sqlalchemy import Column, Float, MetaData, Table, Text, func, select

from sdml.store.database import Database

# A seat that says nothing for this long is empty.
LEASE_SECONDS = 20

seats = Table(
    "seats",
    MetaData(),
    Column("seat", Text, primary_key=True),  # a tab or a terminal, as it names itself
    Column("who", Text),
    Column("key", Text),
    Column("at", Float),
)


def sit(state: Database, seat: str, who: str, key: str, now: float) -> None:
    """Say which post a seat shows: none, if the key is empty. It writes only when that is news."""
    with state.read() as connection:
        old = connection.execute(select(seats).filter_by(seat=seat)).first()
    if (old.key == key and abs(now - old.at) < LEASE_SECONDS / 2) if old else not key:
        return
    with state.write(wait_for_disk=False) as connection:
        connection.execute(seats.delete().where(func.abs(seats.c.at - now) >= LEASE_SECONDS))
        connection.execute(
            seats.insert().prefix_with("OR REPLACE"), {"seat": seat, "who": who, "key": key, "at": now}
        )


def taken(state: Database, other_than: str, now: float) -> dict[str, str]:
    """Who is reading which post, by its key."""
    query = select(seats).where(seats.c.seat != other_than, func.abs(seats.c.at - now) < LEASE_SECONDS)
    with state.read() as connection:
        return {row.key: row.who for row in connection.execute(query)}
