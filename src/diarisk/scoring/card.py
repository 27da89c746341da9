"""The model card."""

from dataclasses import dataclass

from diarisk.data.weighting import within
from diarisk.estimate import Estimate

_OUTCOMES = {"existing": "diabetes", "undiagnosed": "undiagnosed diabetes", "future": "future diabetes"}
_VERBS = {
    "existing": "had diabetes",
    "undiagnosed": "had undiagnosed diabetes",
    "future": "went on to develop diabetes",
}


@dataclass(frozen=True)
class Card:
    """What a model is, whom it was made from and how it did. It holds nothing about any one patient.

    `horizon` is in years. `weighted_share` is that of the cases, once a survey or leaving is allowed for.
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
