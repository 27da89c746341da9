"""Levels, tails and gaps that are tied to the outcome beyond what chance and honest medicine explain.

Each is a part of the rows, and all take one test. Patients are counted, not their visits.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from diarisk.data.cells import UNANSWERED, key
from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array

STRONG_AUROC = 0.85
_CHANCE = 0.005
_ALL_BUT_PURE = 50  # times the odds of the rows that a part is set against


@dataclass(frozen=True, eq=False)
class _Part:
    """Some of a column's `rows`, in `words`."""

    words: str
    rows: Array


def giveaways(column: Column, values: Array, y: Array, weights: Array, remedy: str) -> Iterator[Finding]:
    """`weights` shares each patient out among their rows."""
    totals, missing = np.bincount(y, weights, 2), np.isnan(values)
    distinct, codes = np.unique(values[~missing], return_inverse=True)
    table = np.bincount(2 * codes + y[~missing], weights[~missing], 2 * len(distinct)).reshape(-1, 2)

    gaps = _Part("is missing", missing | np.isin(values, _unanswered(column)))
    in_gaps = np.bincount(y[gaps.rows], weights[gaps.rows], 2)
    # In a box that is ticked or left blank, a gap is an answer.
    difference, error = _difference(in_gaps, totals) if len(distinct) > 1 else (0, 0)
    clearly_large = difference >= 0.3 and difference - 3 * error >= 0.15
    if clearly_large or _gives_away(np.array([in_gaps, totals - in_gaps]), totals).any():
        message = f"{column.name} gives the outcome away: it {_evidence(gaps, y)}."
        yield Finding("missingness-gives-outcome-away", (column.name,), message, remedy)
        return
    if difference >= max(0.05, 3.3 * error):
        advice = "Check that it will be missing for the same reasons where the model is used."
        yield Finding(
            "missingness-follows-outcome", (column.name,), f"{column.name} {_evidence(gaps, y)}.", advice
        )

    parts = (
        _levels(column, values, distinct, table, totals)
        if column.levels
        else _tails(values, distinct, table, totals)
    )
    if part := next(parts, None):
        message = f"{column.name} gives the outcome away: it {_evidence(part, y)}."
        yield Finding("gives-outcome-away", (column.name,), message, remedy)
    elif message := _strength(column, values, distinct, table, y):
        advice = "Check that it is known before the outcome and played no part in deciding it."
        yield Finding("strong-predictor", (column.name,), message, advice)


def _strength(column: Column, values: Array, distinct: Array, table: Array, y: Array) -> str:
    """What is remarkable about a column that stops nothing, if anything is."""
    totals = table.sum(axis=0)
    if len(column.levels) > 10 or totals.min() < 10:
        return ""
    auroc = _auroc(table[np.argsort(table[:, 1] / table.sum(axis=1))] if column.levels else table)
    if auroc >= STRONG_AUROC:
        return f"{column.name} alone has an AUROC of {auroc:.2f}."
    if column.levels:
        ratios = _least_odds(table[:, 1], table[:, 0]) * totals[0] / totals[1]
        if (remarkable := ratios > np.where(table[:, 0], 10, 3.5)).any():
            code = distinct[np.argmax(ratios * remarkable)]
            return f"{column.name} {_evidence(_Part(f'is {column.show(code)}', values == code), y)}."
    return ""


def _least_odds(patients: Array, exceptions: Array) -> Array:
    """The lower confidence limit of the odds, by Clopper and Pearson."""
    share = betaincinv(np.maximum(patients, 1e-9), exceptions + 1, _CHANCE)
    return np.asarray(share / (1 - share))


def _gives_away(parts: Array, totals: Array, bands: Array | None = None, graded: bool = False) -> Array:
    """For each part's patients (without, with diabetes), the share of a class that it gives away, or 0.

    A part gives a class away if it is all but pure, and its odds exceed those of the cohort, and of its
    band, by more than an honest risk factor's would, even at their lower confidence limit. Honest factors
    reach a likelihood ratio of 12 when they are rare, and less the more of the class they hold. A `graded`
    column may honestly have no cases at one end, as age has among children.

    Holding 40% of a class at a ratio of 100, or splitting the classes all but perfectly, counts in any case.
    """
    shares, exceptions = parts / totals, parts[:, ::-1]
    in_band = np.zeros(parts.shape) if bands is None else (bands + 0.5) / (bands[:, ::-1] + 0.5)
    usual_odds = np.maximum(totals / totals[::-1], in_band)
    pure = (parts >= _ALL_BUT_PURE * usual_odds * exceptions) & [not graded, True]
    least_odds = np.zeros(parts.shape)
    least_odds[pure] = _least_odds(parts[pure], exceptions[pure])
    beyond = least_odds > np.clip(0.8 / np.maximum(shares, 0.01), 4, 12) * usual_odds
    large = (shares >= 0.4) & (shares >= 100 * (exceptions + 0.5) / (totals[::-1] + 1))
    perfect = (shares >= 0.95) & (shares[:, ::-1] <= 0.02)
    return np.asarray(np.where(beyond | large | perfect, shares, 0).max(axis=1))


def _levels(column: Column, values: Array, distinct: Array, table: Array, totals: Array) -> Iterator[_Part]:
    """Each level; then together, the levels that are too pure for chance, as drug names would be."""
    names = np.array(column.levels, dtype=object)[distinct.astype(int)]
    sets = list(np.eye(len(names), dtype=bool))
    for label in (1, 0):
        unlikely = table[:, label] * np.log(totals[label] / totals.sum()) < np.log(0.001)
        sets.append(unlikely & (table[:, 1 - label] <= 0.02 * table[:, label]))
    shares = _gives_away(np.array(sets) @ table, totals, graded=len(names) > 2)
    if shares.any():
        chosen = sets[np.argmax(shares)]
        yield _Part(f"is {' or '.join(names[chosen][:5])}", np.isin(values, distinct[chosen]))


def _tails(values: Array, distinct: Array, table: Array, totals: Array) -> Iterator[_Part]:
    """A measurement's two tails.

    Honest risk climbs smoothly, and can be all but certain at the far end. So a tail is set against as many
    patients just inside it: only a step gives the outcome away.
    """
    for words, sign in (("or more", -1), ("or less", 1)):
        tails = np.cumsum(table[::sign], axis=0)
        sizes = tails.sum(axis=1)
        inside = np.minimum(np.searchsorted(sizes, sizes + np.maximum(sizes, 50)), len(sizes) - 1)
        shares = _gives_away(tails[:-1], totals, (tails[inside] - tails)[:-1], graded=True)
        if shares.any():
            limit = distinct[::sign][np.argmax(shares)]
            yield _Part(f"is {limit:g} {words}", sign * values <= sign * limit)


def _unanswered(column: Column) -> list[int]:
    """Levels that are gaps by another name."""
    return [
        code for code, level in enumerate(column.levels) if key(level) in UNANSWERED - {"na", "n/a", "n.a"}
    ]


def _difference(counts: Array, totals: Array) -> tuple[float, float]:
    """Between the two classes' shares, with its standard error."""
    shares, tempered = counts / totals, (counts + 1) / (totals + 2)
    return float(abs(shares[1] - shares[0])), float(np.sqrt(np.sum(tempered * (1 - tempered) / totals)))


def _auroc(table: Array) -> float:
    others, cases = table.T
    auroc = float(cases @ (np.cumsum(others) - others / 2) / (cases.sum() * others.sum()))
    return max(auroc, 1 - auroc)


def _evidence(part: _Part, y: Array) -> str:
    (others, cases), (all_others, all_cases) = np.bincount(y[part.rows], minlength=2), np.bincount(y)
    return (
        f"{part.words} in {cases:,} of {all_cases:,} rows with diabetes ({cases / all_cases:.0%}) and "
        f"{others:,} of {all_others:,} without ({others / all_others:.0%})"
    )
