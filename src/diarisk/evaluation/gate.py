"""The checks that a model must pass to become the champion. A figure that is not defined fails."""

from dataclasses import dataclass

from diarisk.config.standalone import GateSettings
from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Metrics


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    found: str
    needed: str


def own_checks(metrics: Metrics, target: float | None, gate: GateSettings) -> list[Check]:
    """`target` is the sensitivity that the threshold aimed at, if it aimed at one."""
    auroc, sensitivity, benefit = metrics["auroc"], metrics["sensitivity"], metrics["net_benefit"]
    to_beat = max(0.0, metrics["net_benefit_treat_all"].value) + gate.net_benefit_margin
    checks = [
        Check(
            "AUROC", auroc.low > gate.auroc_low_above, f"{auroc}", f"lower limit above {gate.auroc_low_above}"
        ),
        _within("Calibration slope", metrics["calibration_slope"], *gate.calibration_slope),
        _within("Observed over expected", metrics["observed_over_expected"], *gate.observed_over_expected),
        Check(
            "Net benefit",
            benefit.value > to_beat,
            f"{benefit}",
            f"above {to_beat:.3f} (treating all or none)",
        ),
    ]
    if target is not None:
        reach = gate.sensitivity_within
        checks.append(_within("Sensitivity", sensitivity, target - reach, min(1, target + reach)))
    return checks


def champion_check(rise: Estimate, gate: GateSettings) -> Check:
    limit = gate.log_loss_rise_below
    return Check(
        "Log loss over the champion", rise.high < limit, f"{rise:+.4f}", f"upper limit below {limit}"
    )


def _within(name: str, estimate: Estimate, low: float, high: float) -> Check:
    return Check(name, low - 1e-12 <= estimate.value <= high + 1e-12, f"{estimate}", f"{low:g} to {high:g}")
