"""Predictors that give the outcome away, by their values or by being missing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array

LIKELIHOOD_RATIO = 100
LARGE_SHARE = 0.4
STRONG_AUROC = 0.85


@dataclass(frozen=True)
class _Part:
    """Some of a column's values, with how many rows of each class (without, with diabetes) have them."""

    words: str
    counts: Array


def giveaways(column: Column, values: Array, y: Array) -> Iterator[Finding]:
    totals = np.bincount(y, minlength=2)
    missing = np.isnan(values)
    distinct, codes = np.unique(values[~missing], return_inverse=True)
    table = np.stack(
        [np.bincount(codes[y[~missing] == label], minlength=len(distinct)) for label in (0, 1)], 1
    )
    remedy = (
        f"Leave it out with data.drop=[{column.name}]. If it really is known before the outcome, "
        f"keep it with data.accept=[{column.name}]."
    )
    gaps = [_Part("is missing", totals - table.sum(axis=0)), _Part("is filled in", table.sum(axis=0))]
    shares = gaps[0].counts / totals
    error = np.sqrt(np.sum(shares * (1 - shares) / totals))
    if abs(shares[1] - shares[0]) - 2 * error >= 0.5 or any(_decisive(part.counts, totals) for part in gaps):
        yield Finding(
            "missingness-gives-outcome-away", (column.name,), _evidence(column, gaps[0], totals), remedy
        )
        return
    parts = _levels(column, distinct, table, totals) if column.levels else _tails(distinct, table, totals)
    if part := next((part for part in parts if _decisive(part.counts, totals)), None):
        yield Finding("gives-outcome-away", (column.name,), _evidence(column, part, totals), remedy)
    elif len(column.levels) <= 10 and table.sum(axis=0).min() >= 10:
        auroc = _auroc(table[np.argsort(table[:, 1] / table.sum(axis=1))] if column.levels else table)
        if auroc >= STRONG_AUROC:
            message = f"{column.name} alone has an AUROC of {auroc:.2f}."
            advice = "Check that it is known before the outcome and played no part in deciding it."
            yield Finding("strong-predictor", (column.name,), message, advice)


def _coverage(counts: Array, totals: Array) -> Array:
    """The share of a class that each part holds with virtually no exceptions, or else 0.

    Half an exception is added, so that a small sample cannot reach the ratio by luck. Splitting the
    classes all but perfectly counts at any size.
    """
    shares = counts / totals
    exceptions = ((counts + 0.5) / (totals + 1))[..., ::-1]
    perfect = (shares >= 0.95) & (shares[..., ::-1] <= 0.02)
    return np.asarray(
        np.max(np.where((shares >= LIKELIHOOD_RATIO * exceptions) | perfect, shares, 0), axis=-1)
    )


def _decisive(counts: Array, totals: Array) -> bool:
    return bool(_coverage(counts, totals) >= LARGE_SHARE)


def _tails(distinct: Array, table: Array, totals: Array) -> Iterator[_Part]:
    for words, order in (("or more", slice(None, None, -1)), ("or less", slice(None))):
        tails = np.cumsum(table[order], axis=0)
        best = np.argmax(_coverage(tails, totals))
        yield _Part(f"is {distinct[order][best]:g} {words}", tails[best])


def _levels(column: Column, distinct: Array, table: Array, totals: Array) -> Iterator[_Part]:
    """Each level; then together, the levels that are too pure for chance, as drug names would be."""
    names = np.array(column.levels, dtype=object)[distinct.astype(int)]
    for name, counts in zip(names, table, strict=True):
        yield _Part(f"is {name}", counts)
    for label in (1, 0):
        unlikely = table[:, label] * np.log(totals[label] / totals.sum()) < np.log(0.001)
        pure = unlikely & (table[:, 1 - label] <= 0.02 * table[:, label])
        yield _Part(f"is {' or '.join(names[pure][:5])}", table[pure].sum(axis=0))


def _auroc(table: Array) -> float:
    others, cases = table.T
    auroc = float(cases @ (np.cumsum(others) - others / 2) / (cases.sum() * others.sum()))
    return max(auroc, 1 - auroc)


def _evidence(column: Column, part: _Part, totals: Array) -> str:
    (others, cases), (all_others, all_cases) = part.counts, totals
    return (
        f"{column.name} gives the outcome away: it {part.words} in {cases:,} of {all_cases:,} rows with "
        f"diabetes ({cases / all_cases:.0%}) and {others:,} of {all_others:,} without "
        f"({others / all_others:.0%})."
    )
