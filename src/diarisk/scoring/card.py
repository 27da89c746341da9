"""The model card."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from diarisk.data.weighting import within
from diarisk.estimate import Estimate

_OUTCOMES = {"existing": "diabetes", "undiagnosed": "undiagnosed diabetes", "future": "future diabetes"}
_VERBS = {
    "existing": "had diabetes",
    "undiagnosed": "had undiagnosed diabetes",
    "future": "went on to develop diabetes",
}


@dataclass(frozen=True)
class Validated:
    """How a version did in one cohort. `how` says whether the cohort was new to it."""

    model: str
    cohort: str
    how: str
    date: str
    rows: int
    events: int
    metrics: dict[str, Estimate]


def once_each(entries: Iterable[Validated]) -> list[Validated]:
    """The last entry for each version and cohort. One cohort under two names is no further evidence."""
    latest = {(one.model, one.rows, one.events, f"{one.metrics['auroc'].value:.3f}"): one for one in entries}
    return list(latest.values())


@dataclass(frozen=True)
class Usual:
    """What a batch like the model's cohort gives. `flagged` and `ineligible` are shares of rows.

    `patients` is how many independent ones the cohort is worth.
    """

    patients: float
    mean_risk: float
    flagged: float
    ineligible: float | None


@dataclass(frozen=True)
class Card:
    """What a model is, whom it was made from and how it did. It holds nothing about any one patient.

    `horizon` is in years. `weighted_share` is that of the cases, once a survey or leaving is allowed for.
    `where` binds, and `sample` only chose the rows. An updated model names its `parent`, and keeps how its
    forebears did in `history`.
    """

    name: str
    created: str
    run_id: str
    method: str
    outcome: str
    source: str
    where: list[str]
    rows: int
    events: int
    prevalence: float | None
    validation: str
    metrics: dict[str, Estimate]
    threshold_rule: str
    sensitivity_target: float | None
    leaky: bool
    findings: list[str]
    holds_rows: bool
    data_hash: str
    versions: dict[str, str]
    horizon: float | None = None
    surveyed: bool = False
    weighted_share: float | None = None
    sample: list[str] = field(default_factory=list)
    score_items: dict[str, str] = field(default_factory=dict)
    usual: Usual | None = None
    parent: str | None = None
    history: list[Validated] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        def with_estimates(entry: dict[str, Any]) -> dict[str, Any]:
            return entry | {"metrics": {name: Estimate(*ends) for name, ends in entry["metrics"].items()}}

        history = [Validated(**with_estimates(one)) for one in stored.get("history", [])]
        usual = Usual(**stored["usual"]) if stored.get("usual") else None
        return cls(**with_estimates(stored | {"history": history, "usual": usual}))

    @property
    def condition(self) -> str:
        return f"diabetes{within(self.horizon)}" if self.horizon else _OUTCOMES[self.outcome]

    @property
    def horizon_entry(self) -> dict[str, float]:
        """The horizon as answers, files and tags give it. A model without one adds nothing to them."""
        return {"horizon_years": self.horizon} if self.horizon else {}

    @property
    def verb(self) -> str:
        return f"developed {self.condition}" if self.horizon else _VERBS[self.outcome]

    @property
    def setting(self) -> str:
        """Where the risks hold."""
        if self.prevalence is not None:
            return f"in a population where {100 * self.prevalence:.3g}% {self.verb}"
        share = (
            f"{self.events / self.rows:.0%}" if self.weighted_share is None else f"{self.weighted_share:.1%}"
        )
        return (
            f"in {'the surveyed population' if self.surveyed else 'this sample'}, where {share} {self.verb}"
        )
