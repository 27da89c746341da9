"""What a model keeps of its cohort, for later batches to be held against.

It describes rows, without weights, but at the prevalence if the cases were chosen apart.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from diarisk.data.cohort.flow import Exclusion
from diarisk.data.sample import Array, Sample
from diarisk.data.schema import Schema
from diarisk.data.weights import at_prevalence, drawn_rows, effective_rows
from diarisk.evaluation.predictions import Predictions
from diarisk.scoring.card import Card, Usual


def describing(schema: Schema, values: Array, y: Array, prevalence: float | None) -> Schema:
    """With the distributions of these rows. The limits of each predictor stay as they were."""
    columns = [
        replace(column, missing_share=1.0)
        if np.isnan(read).all()
        else replace(column.having_seen(read), seen=column.seen, plausible=column.plausible)
        for column, read in zip(schema.columns, values[drawn_rows(row_weights(y, prevalence))].T, strict=True)
    ]
    return replace(schema, columns=tuple(columns))


def usual_in(
    sample: Sample,
    scored: Predictions,
    prevalence: float | None,
    schema: Schema,
    exclusions: Iterable[Exclusion],
) -> Usual:
    reasons = {f"not {condition}" for condition in schema.eligibility.conditions}
    ineligible = sum(one.rows for one in exclusions if one.reason in reasons)
    weight = row_weights(scored.y, prevalence)
    return Usual(
        patients=effective_rows(np.bincount(sample.groups, row_weights(sample.y, prevalence))),
        mean_risk=float(np.average(scored.risk, weights=weight)),
        flagged=float(np.average(scored.flagged, weights=weight)),
        ineligible=ineligible / (ineligible + len(sample)),
    )


def usual_for(card: Card) -> Usual:
    """A card of format 1 has only the figures of its validation, which imply most of it."""
    if card.usual:
        return card.usual
    cases, value = (
        card.prevalence or card.events / card.rows,
        {name: one.value for name, one in card.metrics.items()},
    )
    flagged = cases * value["sensitivity"] + (1 - cases) * (1 - value["specificity"])
    return Usual(card.rows, cases / value["observed_over_expected"], flagged, ineligible=None)


def row_weights(y: Array, prevalence: float | None) -> Array:
    return at_prevalence(np.ones(len(y)), y, prevalence)
