"""What `diarisk.load` returns: a schema, a fitted recipe and a model card."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk.data.sample import Array
from diarisk.data.schema import Conformed, Schema
from diarisk.errors import DiariskError
from diarisk.evaluation.bootstrap import Metrics
from diarisk.explain.shapley import Contributions, contributions
from diarisk.models.recipe import Composite

if TYPE_CHECKING:
    import shap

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
    metrics: Metrics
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


@dataclass(eq=False, repr=False)
class Predictor:
    """Scores and explains patients. `label` is the version that was loaded, such as `pima/3`."""

    schema: Schema
    model: Composite
    background: Array
    card: Card
    label: str = ""

    def __repr__(self) -> str:
        return f"<diarisk model {self.label or self.card.name}: {len(self.schema.columns)} predictors>"

    @property
    def threshold(self) -> float:
        return self.model.threshold_

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Score each row of a table, whatever the order and letter case of its columns.

        Returns
        -------
        DataFrame with the input's index
            `risk` is the probability of disease, and `flagged` whether it reaches the threshold. A row
            that cannot be scored has neither, and `note` says why.
        """
        rows = self._conform(frame)
        risk = self.risks(rows)
        flagged = pd.arrays.BooleanArray(risk >= self.threshold, ~rows.usable)
        return pd.DataFrame(
            {"risk": risk, "flagged": flagged, "note": rows.notes}, index=frame.index, copy=False
        )

    def explain(self, frame: pd.DataFrame) -> "shap.Explanation":
        """SHAP values in log-odds, one for each predictor. They are NaN for a row that cannot be scored.

        The result's `approximate` attribute says whether they were sampled.
        """
        import shap

        found = self.contributions(self._conform(frame))
        shown = [
            [column.show(value) for value in values]
            for column, values in zip(self.schema.columns, found.rows.T, strict=True)
        ]
        explanation = shap.Explanation(
            found.values,
            base_values=np.full(len(frame), found.base),
            data=found.rows,
            display_data=np.array(shown, dtype=object).T,
            feature_names=self.schema.names,
        )
        explanation.approximate = not found.exact
        return explanation

    def risks(self, rows: Conformed) -> Array:
        risk = np.full(len(rows.usable), np.nan)
        risk[rows.usable] = expit(
            self.model.log_odds(rows.values if rows.usable.all() else rows.values[rows.usable])
        )
        return risk

    def contributions(self, rows: Conformed) -> Contributions:
        found = contributions(self.model, rows.values[rows.usable], self.background)
        values = np.full(rows.values.shape, np.nan)
        values[rows.usable] = found.values
        return Contributions(rows.values, values, found.base, found.exact)

    def reasons(self, row: Array, values: Array) -> str:
        """The three predictors that moved a row's risk most, in words."""
        leading = [j for j in np.argsort(-np.abs(values))[:3] if abs(values[j]) > 0]
        columns = self.schema.columns
        return "; ".join(
            f"{columns[j].name} {columns[j].show(row[j])} {'raises' if values[j] > 0 else 'lowers'} the risk"
            for j in leading
        )

    def _conform(self, frame: pd.DataFrame) -> Conformed:
        if not isinstance(frame, pd.DataFrame):
            raise DiariskError(
                f"Give a pandas DataFrame with a row for each patient, not a {type(frame).__name__}."
            )
        return self.schema.conform(frame)
