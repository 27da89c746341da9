"""Requests and answers, and their description from the model's own columns."""

from typing import Any

import numpy as np
import pandas as pd
from fastapi import HTTPException
from pydantic import BaseModel, Field

from diarisk.data.column import Column
from diarisk.data.names import heading
from diarisk.errors import listing
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.model_format import takes_numbers

MAX_RECORDS = 10_000
MAX_EXPLAINED = 200


class Prediction(BaseModel):
    risk: float | None = Field(description="The probability of disease; null if the record cannot be scored")
    flagged: bool | None
    note: str
    contributions: dict[str, float] | None = Field(None, description="SHAP values, in log-odds")
    base_log_odds: float | None = None
    approximate: bool | None = None
    reasons: str | None = None


class Served(BaseModel):
    model: str
    threshold: float
    horizon_years: float | None = Field(
        None, description="Within which the risk holds; absent if it has none"
    )


class One(Prediction, Served):
    """The answer to a single record."""


class Batch(Served):
    predictions: list[Prediction]


def answer(predictor: Predictor, body: object, explain: bool) -> dict[str, Any]:
    """A single record that cannot be scored is an error. In a batch it has no risk, and a note."""
    records = body if isinstance(body, list) else [body]
    if len(records) > (most := MAX_EXPLAINED if explain else MAX_RECORDS):
        raise HTTPException(413, f"Send at most {most:,} records at a time{' with explain' * explain}.")
    rows = predictor.schema.conform(_table(predictor, records))
    scores = predictor.scores(rows)
    answers = zip(scores.risk.tolist(), scores.flagged.tolist(), scores.note, rows.usable, strict=True)
    predictions: list[dict[str, Any]] = [
        {"risk": risk if usable else None, "flagged": flagged if usable else None, "note": note}
        for risk, flagged, note, usable in answers
    ]
    if explain:
        shapley = predictor.contributions(rows)
        for i in np.flatnonzero(rows.usable):
            predictions[i] |= {
                "contributions": dict(zip(predictor.schema.names, shapley.values[i].tolist(), strict=True)),
                "base_log_odds": shapley.base,
                "approximate": not shapley.exact,
                "reasons": predictor.reasons(shapley.rows[i], shapley.values[i]),
            }
    served = {"model": predictor.label, "threshold": predictor.threshold} | predictor.card.horizon_entry
    if isinstance(body, list):
        return served | {"predictions": predictions}
    if not rows.usable[0]:
        raise HTTPException(422, served | predictions[0])
    return served | predictions[0]


def _table(predictor: Predictor, records: list[Any]) -> pd.DataFrame:
    names = {heading(name): name for name in predictor.schema.names}
    rows = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise HTTPException(422, f"Record {number} is not an object. Send one object, or a list of them.")
        known = [(names[key], value) for field, value in record.items() if (key := heading(field)) in names]
        rows.append(dict(known))
        if absent := [name for name in names.values() if name not in rows[-1]]:
            raise HTTPException(
                422, f"Record {number} lacks {listing(absent)}. Send null for a value that is not known."
            )
        if len(known) > len(names):
            raise HTTPException(
                422, f"Record {number} gives a field twice, in different letter case or spacing."
            )
        if nested := [name for name, value in known if isinstance(value, list | dict)]:
            raise HTTPException(422, f"In record {number}, {listing(nested)} must be a number, text or null.")
    return pd.DataFrame(rows, columns=predictor.schema.names, dtype=object)


def request_schema(predictor: Predictor) -> dict[str, Any]:
    fields = {column.name: _field(column) for column in predictor.schema.columns}
    record = {"type": "object", "properties": fields, "required": list(fields)}
    return {"oneOf": [record, {"type": "array", "items": record, "maxItems": MAX_RECORDS}]}


def _field(column: Column) -> dict[str, Any]:
    numeric = takes_numbers(column)
    field: dict[str, Any] = {"title": column.title, "type": ["number" if numeric else "string", "null"]}
    if column.levels:
        return field | {"enum": [*(map(float, column.levels) if numeric else column.levels), None]}
    return field | (
        {"minimum": column.plausible[0], "maximum": column.plausible[1]} if numeric else {"format": "date"}
    )
