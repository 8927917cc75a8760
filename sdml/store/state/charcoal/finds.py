"""Each confirmed spam post, with the times at which sdml and SmokeDetector found it."""

from typing import NamedTuple

from sqlalchemy import Connection, text

# An operator's label outranks Charcoal's. A post counts in the period of its first report or, with none, in
# that of its flag. A flag that a label or a person's check raised afterwards is no find.
_FINDS = text("""
WITH candidates AS (
    SELECT site, post_id AS id, site || '/' || post_id AS post_key FROM charcoal_reports
    WHERE reported_at >= :since AND consensus = 'spam'
    UNION
    SELECT site, id, key FROM labels WHERE at >= :since AND label = 'spam' AND source = 'operator'
), confirmed AS (
    SELECT site, id, post_key, seq, seen_at, iif(origin = 'feed', flagged_at, NULL) AS flagged_at, (
        SELECT min(reported_at) FROM charcoal_reports AS theirs
        WHERE theirs.site = candidates.site AND post_id = candidates.id
    ) AS reported_at
    FROM candidates LEFT JOIN posts USING (site, id)
    WHERE 'spam' = coalesce(last_label, (
        SELECT label FROM labels WHERE key = post_key AND source = 'charcoal' ORDER BY revision DESC LIMIT 1
    ))
)
SELECT site, id, seq IS NOT NULL, flagged_at, iif(
    EXISTS (SELECT 1 FROM outbox WHERE key = post_key AND action = 'report' AND progress = 'arrived'),
    NULL, reported_at
)
FROM confirmed
WHERE coalesce(reported_at, flagged_at, seen_at) >= :since
    AND (reported_at IS NOT NULL OR NOT (SELECT reported FROM reports WHERE seq = confirmed.seq))
ORDER BY coalesce(reported_at, flagged_at, seen_at) DESC
""")


class Find(NamedTuple):
    site: str
    id: int
    scanned: bool
    flagged_at: float | None
    reported_at: float | None  # None also if it took an operator's report from here


def since(connection: Connection, start: float) -> list[Find]:
    """Newest first. A post about which metasmoke was never asked is left out."""
    return [Find(*row) for row in connection.execute(_FINDS, {"since": start})]
