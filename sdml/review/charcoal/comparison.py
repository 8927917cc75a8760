"""sdml beside SmokeDetector: who found each confirmed spam post first, and what each missed."""

from statistics import median
from typing import NamedTuple

from sdml.review.desk import Desk
from sdml.store.state.charcoal import finds
from sdml.store.state.charcoal.finds import Find


class Comparison(NamedTuple):
    sdml_first: list[Find]
    smokedetector_first: list[Find]
    only_sdml: list[Find]
    only_smokedetector: list[Find]
    neither: list[Find]


def compare(desk: Desk, since: float) -> Comparison:
    with desk.storage.state.read() as connection:
        confirmed = [find for find in finds.since(connection, since) if desk.settings.sites.covers(find.site)]
    comparison = Comparison([], [], [], [], [])
    for find in confirmed:
        if find.flagged_at and find.reported_at:
            # metasmoke's times are read to the second, and a tie is SmokeDetector's.
            group = (
                comparison.sdml_first
                if find.flagged_at < find.reported_at
                else comparison.smokedetector_first
            )
        elif find.flagged_at:
            group = comparison.only_sdml
        else:
            group = comparison.only_smokedetector if find.reported_at else comparison.neither
        group.append(find)
    return comparison


def median_lead(found_by_both: list[Find]) -> float:
    return median(abs((find.flagged_at or 0) - (find.reported_at or 0)) for find in found_by_both)
