"""An evaluation as text for the terminal, and as a page with plots."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader
from rich import box
from rich.console import Console
from rich.table import Column, Table

from sdml.model.evaluation.summary import Evaluation, RocCurve
from sdml.text.printable import printable

WIDE = 140


class ReportSection(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def summary(found: Evaluation) -> str:
    return (
        f"Trained on {found.trained_on:,} earlier posts; "
        f"tested on {found.spam:,} spam and {found.ham:,} ham that came later. "
        f"The prior is {found.prior_spam}, and ranges are 95% intervals. Unsure: {found.unsure_ham} of ham."
    )


def sections(found: Evaluation) -> Iterator[ReportSection]:
    yield ReportSection(
        "At the threshold for a flag",
        ["", "Accuracy", "Recall", "False alarms", "Precision at the prior"],
        [
            [each.name, *map(str, (each.accuracy, each.recall, each.false_alarms, each.precision_at_prior))]
            for each in found.results
        ],
    )
    yield ReportSection(
        "At any threshold",
        ["", *(f"Recall at {rate} false alarms" for rate in found.results[0].recall_at), "Area under ROC"],
        [
            [each.name, *map(str, each.recall_at.values()), f"{each.area_under_roc:.4f}"]
            for each in found.results
        ],
    )
    yield ReportSection(
        "Calibration, with the classes weighted to the prior",
        ["P(spam)", "Spam", "Ham", "Predicted", "Observed"],
        [
            [
                f"{band.low} to {band.high}",
                f"{band.spam:,}",
                f"{band.ham:,}",
                f"{band.predicted:.3f}",
                f"{band.observed:.3f}",
            ]
            for band in found.calibration
        ],
    )
    yield ReportSection(
        "Worst sites",
        ["Site", "Missed spam", "False alarms"],
        [
            [site.site, f"{site.missed} of {site.spam}", f"{site.false_alarms} of {site.ham}"]
            for site in found.worst_sites
        ],
    )
    yield ReportSection(
        "Worst mistakes",
        ["Label", "P(spam)", "Post", "Clues that misled"],
        [
            [
                each.label,
                f"{each.p_spam:.4f}",
                f"{each.text} {each.link or ''}",
                ", ".join(f"{clue} {clue.weight:+.1f}" for clue in each.clues),
            ]
            for each in found.worst_mistakes
        ],
    )


def print_report(found: Evaluation) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = WIDE
    console.print(summary(found))
    for title, header, rows in sections(found):
        table = Table(
            *(Column(name, overflow="fold") for name in header),
            box=box.SIMPLE_HEAD,
            show_edge=False,
            pad_edge=False,
        )
        for row in rows:
            # On a narrow screen, an interval goes whole onto a line of its own.
            table.add_row(
                *(printable(cell).replace("% (", "% (" if console.width >= WIDE else "%\n(") for cell in row)
            )
        console.print(f"\n{title}", style="bold")
        console.print(table if rows else "None.")


def write_report(found: Evaluation, curves: list[RocCurve], path: Path) -> None:
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("evaluation.html").render(
        summary=summary(found),
        sections=sections(found),
        # Each plot is a unit square; false alarms run from 0.01% to 100% on a log scale.
        curves={
            curve.name: list(zip(1 + np.log10(curve.false_alarms) / 4, curve.recall, strict=True))
            for curve in curves
        },
        calibration={
            "sdml": [(band.predicted, band.observed) for band in found.calibration],
            "perfect": [(0, 0), (1, 1)],
        },
    )
    path.write_text(page, encoding="utf-8")
