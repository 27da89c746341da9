"""One batch of patients under monitoring."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from diarisk.data.sample import Array
from diarisk.estimate import metrics_json
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.drift import Alarm, alarms
from diarisk.evaluation.shift import shifts
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Batch:
    """`rows` counts the eligible. `refused` is a share of them, and `flagged` of those that were scored."""

    period: str
    rows: int
    ineligible: int
    refused: float
    flagged: float
    mean_risk: float
    shifts: pd.DataFrame
    alarms: list[Alarm]
    metrics: Metrics | None = None

    @classmethod
    def of(
        cls, predictor: Predictor, period: str, table: pd.DataFrame, ids: Array | None, batches: int
    ) -> Self:
        """`table` is in the model's terms, and is one of so many `batches`."""
        schema = predictor.schema
        rows, eligible = schema.conform(table), schema.eligibility.met(table)
        risk = predictor.risks(rows)
        scored, nothing = pd.Series(risk).dropna(), np.full_like(rows.values, np.nan)
        return cls(
            period=period,
            rows=int(eligible.sum()),
            ineligible=int((~eligible).sum()),
            refused=float(pd.Series(~rows.usable[eligible]).mean()),
            flagged=float(pd.Series(is_flagged(scored.to_numpy(), predictor.threshold)).mean()),
            mean_risk=float(scored.mean()),
            shifts=shifts(schema.columns, rows.values[eligible] if eligible.any() else nothing),
            alarms=alarms(predictor, table, risk, batches, ids),
        )

    @property
    def figures(self) -> dict[str, float]:
        return {
            name: getattr(self, name) for name in ("rows", "ineligible", "refused", "flagged", "mean_risk")
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "period": self.period,
            **self.figures,
            "shift": self.shifts.to_dict("records"),
            "metrics": self.metrics and metrics_json(self.metrics),
            "alarms": list(map(asdict, self.alarms)),
        }
