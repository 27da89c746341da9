"""Requests and answers, and their description from the model's own columns."""

from typing import Any

import numpy as np
import pandas as pd
from fastapi import HTTPException
from pydantic import BaseModel, Field

from diarisk.data.column import Column
from diarisk.data.translation import translated
from diarisk.errors import DiariskError, listing
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.model_format import takes_numbers

MAX_RECORDS = 10_000
MAX_EXPLAINED = 200
_MOST_LAYOUTS = 200
_NESTED = object()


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
    warnings: list[str] | None = Field(None, description="Such as a condition that could not be checked")


class One(Prediction, Served):
    """The answer to a single record."""


class Batch(Served):
    predictions: list[Prediction]


def answer(predictor: Predictor, body: object, explain: bool) -> dict[str, Any]:
    """A single record that cannot be scored is an error. In a batch it has no risk, and a note."""
    records = body if isinstance(body, list) else [body]
    if len(records) > (most := MAX_EXPLAINED if explain else MAX_RECORDS):
        raise HTTPException(413, f"Send at most {most:,} records at a time{' with explain' * explain}.")
    try:
        table, findings = _table(predictor, records)
    except DiariskError as error:
        raise HTTPException(422, str(error)) from None
    rows = predictor.schema.conform(table)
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
    served: dict[str, Any] = {
        "model": predictor.label,
        "threshold": predictor.threshold,
    } | predictor.card.horizon_entry
    served |= {"warnings": findings} if findings else {}
    if isinstance(body, list):
        return served | {"predictions": predictions}
    if not rows.usable[0]:
        raise HTTPException(422, served | predictions[0])
    return served | predictions[0]


def _table(predictor: Predictor, records: list[Any]) -> tuple[pd.DataFrame, list[str]]:
    """The records in the model's names and units, and any warnings. Each may have fields of its own."""
    schema, by_fields = predictor.schema, dict[tuple[str, ...], list[int]]()
    for place, record in enumerate(records):
        if not isinstance(record, dict):
            raise DiariskError(f"Record {place + 1} is not an object. Send one object, or a list of them.")
        by_fields.setdefault(tuple(sorted(record)), []).append(place)
    if len(by_fields) > _MOST_LAYOUTS:
        raise DiariskError(
            f"The records have over {_MOST_LAYOUTS} different sets of fields. Give each the same."
        )
    parts, warnings = [], []
    for fields, places in by_fields.items():
        cells = [
            [_NESTED if isinstance(one, list | dict) else one for one in map(records[k].get, fields)]
            for k in places
        ]
        ours = translated(pd.DataFrame(cells, index=places, columns=list(fields), dtype=object), schema)
        if absent := [name for name in schema.names if name not in ours.table]:
            raise DiariskError(
                f"Record {places[0] + 1} lacks {listing(absent)}. Send null for a value that is not known."
            )
        part = ours.checked()[[column.name for column in schema.inputs if column.name in ours.table]]
        for row, j in np.argwhere(part.to_numpy(dtype=object) == _NESTED)[:1].tolist():
            raise DiariskError(
                f"In record {places[row] + 1}, {part.columns[j]} must be a number, text or null."
            )
        parts.append(part)
        warnings += [finding.message for finding in ours.findings]
    table = pd.concat(parts).sort_index() if parts else pd.DataFrame(columns=schema.names, dtype=object)
    return table, list(dict.fromkeys(warnings))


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
