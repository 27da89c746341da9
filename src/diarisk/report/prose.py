"""What the figures mean, in plain words. Every number comes from the results."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from diarisk.data.weighting import Weighting, within
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.evaluation import Evaluation
from diarisk.evaluation.subgroups import Subgroup

if TYPE_CHECKING:
    from diarisk.models.recalibration import Recalibration

PLAIN_LOGISTIC = "plain logistic"


@dataclass(frozen=True)
class Thousand:
    """What happens to 1,000 people."""

    cases: int
    found: int
    false_alarms: int

    @classmethod
    def of(cls, metrics: Metrics, prevalence: float) -> Thousand:
        cases = round(1000 * prevalence)
        return cls(
            cases,
            round(cases * metrics["sensitivity"].value),
            round((1000 - cases) * (1 - metrics["specificity"].value)),
        )

    @property
    def missed(self) -> int:
        return self.cases - self.found

    @property
    def flagged(self) -> int:
        return self.found + self.false_alarms


def footnote(weighting: Weighting) -> str:
    """What a figure has to say of its outcome and its people."""
    outcome = f"Outcome: diabetes{within(weighting.horizon)}. " if weighting.horizon else ""
    return (outcome + "Weighted to the population." * bool(weighting.weight)).strip()


def who_is_missed(subgroups: list[Subgroup]) -> list[str]:
    """For each column, the levels with the most and the fewest cases found; the widest gap first."""
    columns: dict[str, list[tuple[Estimate, str]]] = defaultdict(list)
    for group in subgroups:
        if group.metrics:
            columns[group.column].append((group.metrics["sensitivity"], group.level))
    gaps = []
    for column, levels in columns.items():
        (worst, worst_level), (best, best_level) = min(levels), max(levels)
        if len(levels) > 1:
            chance = "" if worst.high < best.low else " The two intervals overlap, so this may be chance."
            words = (
                f"By {column.replace('_', ' ')}, it finds {best.value:.0%} of cases in “{best_level}” and "
                f"{worst.value:.0%} in “{worst_level}”."
            )
            gaps.append((best.value - worst.value, words + chance))
    return [words for _, words in sorted(gaps, reverse=True)]


def trust(metrics: Metrics, horizon: float | None = None) -> list[str]:
    auroc, ratio, slope = metrics["auroc"], metrics["observed_over_expected"], metrics["calibration_slope"]
    ranking = (
        f"Given one person with diabetes{within(horizon)} and one without, it gives the first the higher "
        f"risk {auroc.value:.0%} of the time"
    )
    ranking += "." if auroc.low > 0.5 else ", which may be no better than chance."
    level = _verdict(ratio, 0.8, 1.25, "are about right", "are too high", "are too low", "cannot be judged")
    spread = _verdict(
        slope,
        0.7,
        1.3,
        "is about right",
        "is too wide: high risks are overstated and low ones understated",
        "is too narrow: high risks are understated and low ones overstated",
        "cannot be judged",
    )
    benefit, everyone = metrics["net_benefit"], max(0.0, metrics["net_benefit_treat_all"].value)
    better = "does more good than" if benefit.value > everyone else "does no more good than"
    return [
        ranking,
        f"On average the risks {level}: there were {100 * ratio.value:.0f} cases{within(horizon)} for every "
        f"100 predicted ({100 * ratio.low:.0f} to {100 * ratio.high:.0f}).",
        f"Their spread {spread} (calibration slope {slope:.2f}; 1 is ideal).",
        f"Acting on the flag {better} the better of treating everyone or no one (net benefit "
        f"{benefit.value:.3f} against {everyone:.3f}).",
    ]


def _verdict(
    estimate: Estimate, low: float, high: float, about_right: str, below: str, above: str, unknown: str
) -> str:
    if np.isnan(estimate.value):
        return unknown
    if low <= estimate.value <= high:
        return (
            about_right
            if low <= estimate.low and estimate.high <= high
            else f"{about_right}, though the interval is wide"
        )
    return below if estimate.value < low else above


def against_simple(evaluation: Evaluation) -> str:
    name = next((name for name in (PLAIN_LOGISTIC, "logistic") if name in evaluation.against), None)
    if name is None:
        return ""
    gap = evaluation.against[name].difference["log_loss"]
    figures = f"the model's log loss (its error) minus that of logistic regression is {gap:+.4f}"
    if gap.high < 0:
        return f"The model gives better risks than plain logistic regression: {figures}."
    verdict = "does better" if gap.low > 0 else "does as well, as far as these data can tell"
    return f"Plain logistic regression {verdict}, and is simpler: {figures}."


def change(made: Recalibration, old_threshold: float) -> str:
    """What an update did."""
    risks = {
        "none": "The risks are unchanged.",
        "intercept": f"The log-odds move by {made.intercept:+.3f}.",
        "slope": f"The log-odds are multiplied by {made.slope:.3f}, and move by {made.intercept:+.3f}.",
    }
    return (
        f"{risks[made.method]} It flags a risk of {made.threshold:.1%} or more; it was {old_threshold:.1%}."
    )
