"""What an audit can say. docs/audit.md has an entry for each code."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from diarisk.errors import DiariskError


class Severity(StrEnum):
    STOP = "stop"
    WARNING = "warning"
    NOTE = "note"


SEVERITIES = {
    "gives-outcome-away": Severity.STOP,
    "missingness-gives-outcome-away": Severity.STOP,
    "known-only-afterwards": Severity.STOP,
    "too-few-to-validate": Severity.STOP,
    "unusable-times": Severity.STOP,
    "wrong-time-unit": Severity.STOP,
    "horizon-out-of-reach": Severity.STOP,
    "unknown-outcomes": Severity.STOP,
    "other-scale": Severity.STOP,
    "unit-not-known": Severity.STOP,
    "unit-not-checked": Severity.WARNING,
    "eligibility-not-checked": Severity.WARNING,
    "binding-sample": Severity.WARNING,
    "now-missing": Severity.WARNING,
    "outcomes-not-judged": Severity.WARNING,
    "score-not-judged": Severity.WARNING,
    "outcomes-left-out": Severity.WARNING,
    "diagnosed-just-after": Severity.WARNING,
    "uneven-weights": Severity.WARNING,
    "doubtful-time-unit": Severity.WARNING,
    "times-left-out": Severity.WARNING,
    "few-reach-horizon": Severity.WARNING,
    "undeclared-deaths": Severity.WARNING,
    "few-clusters": Severity.WARNING,
    "weighting-not-found": Severity.WARNING,
    "accepted-giveaway": Severity.WARNING,
    "leaky-protocol": Severity.WARNING,
    "repeated-rows": Severity.WARNING,
    "conflicting-repeats": Severity.WARNING,
    "undeclared-patient-id": Severity.WARNING,
    "near-copies": Severity.WARNING,
    "rows-without-id": Severity.WARNING,
    "possible-follow-up": Severity.WARNING,
    "unequal-follow-up": Severity.WARNING,
    "site-holds-the-cases": Severity.WARNING,
    "missingness-follows-outcome": Severity.WARNING,
    "typing-slip": Severity.WARNING,
    "same-measurement": Severity.WARNING,
    "survey-design": Severity.WARNING,
    "strong-predictor": Severity.WARNING,
    "suspicious-name": Severity.WARNING,
    "impossible-zeros": Severity.WARNING,
    "sentinel-code": Severity.WARNING,
    "out-of-range": Severity.WARNING,
    "heavy-missingness": Severity.WARNING,
    "few-events": Severity.WARNING,
    "seen-in-training": Severity.WARNING,
    "too-few-to-judge": Severity.WARNING,
    "unscored-rows": Severity.WARNING,
    "overlap-not-checked": Severity.WARNING,
    "shifted-predictor": Severity.WARNING,
    "hidden-cells": Severity.WARNING,
    "passed-over": Severity.NOTE,
    "assumed-encoding": Severity.NOTE,
    "chance-repeats": Severity.NOTE,
    "identifier": Severity.NOTE,
    "date-or-text": Severity.NOTE,
    "rare-levels": Severity.NOTE,
    "constant-column": Severity.NOTE,
}


@dataclass(frozen=True)
class Finding:
    code: str
    columns: tuple[str, ...]
    message: str
    remedy: str

    @property
    def severity(self) -> Severity:
        return SEVERITIES[self.code]

    def as_dict(self) -> dict[str, object]:
        return {
            "code": self.code,
            "severity": str(self.severity),
            "columns": list(self.columns),
            "message": self.message,
            "remedy": self.remedy,
        }


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))


def raise_first_stop(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.severity == Severity.STOP:
            raise DiariskError(f"[{finding.code}] {finding.message} {finding.remedy}")
