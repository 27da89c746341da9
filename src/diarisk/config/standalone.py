"""The types of the settings files that are no part of a study: gate, trust, units and others."""

from dataclasses import dataclass, field
from typing import Any

from diarisk.config.settings import require


@dataclass
class GateSettings:
    """What a model must show to become the champion."""

    refuse_findings: list[str] = field(default_factory=lambda: ["accepted-giveaway"])
    auroc_low_above: float = 0.5
    calibration_slope: list[float] = field(default_factory=lambda: [0.7, 1.3])
    observed_over_expected: list[float] = field(default_factory=lambda: [0.8, 1.25])
    sensitivity_within: float = 0.05
    net_benefit_margin: float = 0.0
    log_loss_rise_below: float = 0.01

    def __post_init__(self) -> None:
        for key in ("calibration_slope", "observed_over_expected"):
            require(key, getattr(self, key), len(getattr(self, key)) == 2, "[low, high]")


@dataclass
class TrustSettings:
    """Classes of the user's own that a stored model may hold."""

    types: list[str] = field(default_factory=list)


@dataclass
class Download:
    """A folder that files are taken from may lack an `optional` one."""

    address: str
    sha256: str
    optional: bool = False


@dataclass
class FetchSettings:
    server: str
    files: dict[str, Download]
    nhanes: Download
    nhanes_files: dict[str, str]


@dataclass
class Arm:
    """One model under one protocol: a row of the reproduction or, with `learners`, one for each learner."""

    study: str
    model: str
    protocol: str
    overrides: list[str]
    learners: bool = False
    by_sex: bool = False
    external: str | None = None
    against: str | None = None


@dataclass
class Stage:
    """`audit` lists datasets to audit; `train` gives the overrides of a full study, with its report."""

    audit: list[str] = field(default_factory=list)
    train: list[str] = field(default_factory=list)
    arms: list[Arm] = field(default_factory=list)


@dataclass
class Published:
    title: str
    note: str
    rows: list[dict[str, Any]]


@dataclass
class ReproduceSettings:
    studies: dict[str, Published]
    stages: dict[str, Stage]


@dataclass
class Equal:
    """A value in the `first` unit is `factor` times its value in the `second`, plus `offset`."""

    first: str
    second: str
    factor: float
    offset: float = 0.0


@dataclass
class Measure:
    names: str
    equal: Equal | None = None
    usual: list[str] = field(default_factory=list)

    @property
    def units(self) -> list[str]:
        return [self.equal.first, self.equal.second, *self.usual] if self.equal else self.usual


@dataclass
class UnitSettings:
    spellings: dict[str, str]
    suffixes: dict[str, str]
    measures: dict[str, Measure]
