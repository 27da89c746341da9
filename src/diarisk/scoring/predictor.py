"""What `diarisk.load` returns: a schema, a tree of parts and a model card."""

from __future__ import annotations  # so that inspect.signature needs no deferred import

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from diarisk.config.settings import DataSettings
from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.data.schema import Conformed, Schema
from diarisk.data.translation import translated
from diarisk.errors import DiariskError
from diarisk.explain.shapley import Contributions, contributions
from diarisk.scoring.card import Card
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.parts.base import Risk

if TYPE_CHECKING:
    import shap

ByName = Mapping[str, str] | None


class Scores(NamedTuple):
    """Where a row has no risk, `risk` is NaN and `flagged` is missing."""

    risk: Array
    flagged: pd.arrays.BooleanArray
    note: Array


@dataclass(eq=False, repr=False)
class Predictor:
    """Scores and explains patients.

    Attributes
    ----------
    schema : Schema
        The predictors, and how each is read.
    model : Risk
        The tree of parts.
    threshold : float
        The risk, from 0 to 1, at which a patient is flagged.
    background : array
        Made-up typical profiles, against which risks are explained.
    card : Card
    label : str
        The version that was loaded, such as `pima/3`.
    """

    schema: Schema
    model: Risk
    threshold: float
    background: Array
    card: Card
    label: str = ""
    _said: set[str] = field(default_factory=set, init=False)

    def __repr__(self) -> str:
        risk = f", risk of {self.card.condition}" if self.horizon else ""
        return f"<diarisk model {self.label or self.card.name}: {len(self.schema.columns)} predictors{risk}>"

    @property
    def horizon(self) -> float | None:
        """The years within which a risk holds, if the model came from a follow-up."""
        return self.card.horizon

    def waiving(self, columns: Collection[str]) -> Predictor:
        """The same model, with its conditions on these columns taken as having only chosen its sample."""
        eligibility = self.schema.eligibility.waiving(columns)
        if not (
            waived := [one for one in self.schema.eligibility.conditions if one not in eligibility.conditions]
        ):
            return self
        card = replace(self.card, where=eligibility.conditions, sample=[*self.card.sample, *waived])
        return replace(self, schema=replace(self.schema, eligibility=eligibility), card=card)

    def predict(self, frame: pd.DataFrame, rename: ByName = None, units: ByName = None) -> pd.DataFrame:
        """Score each row of a table, whatever the order, spacing and letter case of its columns.

        Parameters
        ----------
        frame : DataFrame
        rename : dict, optional
            The frame's column for any of the model's: ``{"glucose": "FPG"}``.
        units : dict, optional
            The frame's unit for any of the model's columns: ``{"glucose": "mmol/L"}``.

        Returns
        -------
        DataFrame with the input's index
            `risk` is the probability of disease, within the `horizon` if there is one, and `flagged`
            whether it reaches the threshold. A row that cannot be scored has neither, and `note` says why.
        """
        return pd.DataFrame(
            self.scores(self._conform(frame, rename, units))._asdict(), index=frame.index, copy=False
        )

    def explain(self, frame: pd.DataFrame, rename: ByName = None, units: ByName = None) -> shap.Explanation:
        """SHAP values in log-odds, one for each predictor. They are NaN for a row that cannot be scored.

        The result's `approximate` attribute says whether they were sampled.
        """
        import shap

        shapley = self.contributions(self._conform(frame, rename, units))
        shown = [
            [column.show(value) for value in values]
            for column, values in zip(self.schema.columns, shapley.rows.T, strict=True)
        ]
        explanation = shap.Explanation(
            shapley.values,
            base_values=np.full(len(frame), shapley.base),
            data=shapley.rows,
            display_data=np.array(shown, dtype=object).T,
            feature_names=self.schema.names,
        )
        explanation.approximate = not shapley.exact
        return explanation

    def scores(self, rows: Conformed) -> Scores:
        risk = self.risks(rows)
        return Scores(
            risk, pd.arrays.BooleanArray(is_flagged(risk, self.threshold), ~rows.usable), rows.notes
        )

    def risks(self, rows: Conformed) -> Array:
        risk = np.full(len(rows.usable), np.nan)
        risk[rows.usable] = expit(
            self.model.log_odds(rows.values if rows.usable.all() else rows.values[rows.usable])
        )
        return risk

    def contributions(self, rows: Conformed) -> Contributions:
        shapley = contributions(self.model, rows.values[rows.usable], self.background)
        values = np.full(rows.values.shape, np.nan)
        values[rows.usable] = shapley.values
        return Contributions(rows.values, values, shapley.base, shapley.exact)

    def reasons(self, row: Array, values: Array) -> str:
        """The three predictors that moved a row's risk most, in words."""
        leading = [j for j in np.argsort(-np.abs(values))[:3] if abs(values[j]) > 0]
        return "; ".join(
            f"{_cause(self.schema.columns[j], row[j])} {'raises' if values[j] > 0 else 'lowers'} the risk"
            for j in leading
        )

    def _conform(self, frame: pd.DataFrame, rename: ByName, units: ByName) -> Conformed:
        if not isinstance(frame, pd.DataFrame):
            raise DiariskError(
                f"Give a pandas DataFrame with a row for each patient, not a {type(frame).__name__}."
            )
        ours = translated(
            frame, self.schema, DataSettings(rename=dict(rename or {}), units=dict(units or {}))
        )
        rows = self.schema.conform(ours.checked())
        for message in {finding.message for finding in ours.findings} - self._said:
            logging.getLogger("diarisk").warning(message)
            self._said.add(message)
        return rows


def _cause(column: Column, value: float) -> str:
    if np.isnan(value) and not column.is_tick_box:
        return f"allowing for unknown {column.name}"
    return f"{column.name} {column.show(value)}"
