"""The model card."""

from dataclasses import dataclass

from diarisk.estimate import Estimate

_OUTCOMES = {"existing": "diabetes", "undiagnosed": "undiagnosed diabetes", "future": "future diabetes"}
_VERBS = {
    "existing": "had diabetes",
    "undiagnosed": "had undiagnosed diabetes",
    "future": "went on to develop diabetes",
}


@dataclass(frozen=True)
class Card:
    """What a model is, whom it was made from and how it did. It holds nothing about any one patient."""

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

    @property
    def condition(self) -> str:
        return _OUTCOMES[self.outcome]

    @property
    def verb(self) -> str:
        return _VERBS[self.outcome]

    @property
    def setting(self) -> str:
        """Where the risks hold."""
        if self.prevalence is None:
            return f"in this sample, where {self.events / self.rows:.0%} {self.verb}"
        return f"in a population where {100 * self.prevalence:.3g}% {self.verb}"
