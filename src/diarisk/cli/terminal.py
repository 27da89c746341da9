"""Tables and lines that several commands print. Nothing is read as markup, so users' text stays text."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

from diarisk.data.cohort.flow import Exclusion
from diarisk.data.weighting import Weighting, in_years, within
from diarisk.errors import counted
from diarisk.estimate import Estimate
from diarisk.evaluation.metrics import TITLES

if TYPE_CHECKING:
    from diarisk.data.findings import Finding
    from diarisk.evaluation.bootstrap import Metrics
    from diarisk.scoring.predictor import Predictor

_HEADLINE = (
    "auroc",
    "log_loss",
    "brier",
    "calibration_slope",
    "observed_over_expected",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "net_benefit",
)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*row)
    with (
        console := Console(
            markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 170
        )
    ).capture() as text:
        console.print(table)
    print("\n".join(line.rstrip() for line in text.get().splitlines()))


def print_metrics(columns: Mapping[str, Metrics]) -> None:
    print_table(
        ["", *columns],
        ([TITLES[name], *(f"{metrics[name]}" for metrics in columns.values())] for name in _HEADLINE),
    )


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        remedy = "" if finding.severity == "note" else f" {finding.remedy}"
        print(f"{finding.severity} [{finding.code}] {finding.message}{remedy}")


def label_of(model: Predictor) -> str:
    horizon = f" ({model.card.condition})" if model.horizon else ""
    return f"{model.label}{horizon}{' (leaky)' * model.card.leaky}"


def print_exclusions(exclusions: Iterable[Exclusion], weighting: Weighting) -> None:
    for left in exclusions:
        cases = f", {left.cases:,} with diabetes{within(weighting.horizon)}" * (
            not weighting.horizon or left.unknown < left.rows
        )
        print(f"Left out: {counted(left.rows, 'row')}{cases} ({left.reason}).")


def print_weighting(weighting: Weighting, counts: Mapping[str, int]) -> None:
    if weighting.horizon:
        died = f"{counts['competing']:,} died first ({' and '.join(weighting.competing)}), " * bool(
            weighting.competing
        )
        print(
            f"Of the others, {died}{counts['left']:,} left sooner and {counts['others']:,} were followed "
            f"for {in_years(weighting.horizon)}."
        )
    if weighting.is_survey:
        named = {"weights": weighting.weight, "clusters": weighting.cluster, "strata": weighting.strata}
        print(f"Survey: {', '.join(f'{part} from {name}' for part, name in named.items() if name)}.")


def print_pooled(results: Mapping[str, Any]) -> None:
    for column, figures in results.get("pooled", {}).items():
        for name, one in figures.items():
            low, high = one["new_site"]
            print(
                f"{TITLES[name]} pooled over {one['sites']} levels of {column}: "
                f"{Estimate(**one['mean']):.2f}. Expect {low:.2f} to {high:.2f} at a new one."
            )
