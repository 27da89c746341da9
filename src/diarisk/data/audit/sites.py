"""Sites that differ in their share of cases. Telling them apart passes for telling patients apart."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from diarisk.data.cells import NO, YES, each, is_number, key
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.findings import Finding
from diarisk.data.names import phrase
from diarisk.data.sample import Array

SITE_FINDING = "site-holds-the-cases"
_SITE = re.compile(
    r"\b(site|cent(re|er|ro)|hospital|hosp|clinic|clinica|practice|facility|ward|cohort|study|source|batch"
    r"|region|city|country|zentrum|klinik|krankenhaus|standort|praxis|hopital|ospedale|sede|ziekenhuis)\b"
    r"|医院|中心|施設|병원"
)
_PERIOD = re.compile(r"\b(year|date|cycle|wave|period|round|visit|split|fold)\b")
_MOST_SITES = 100
# The share of the outcome's variance that lies between the levels.
_IF_NAMED, _IN_ANY_CASE = 0.03, 0.15


def sites(cohort: Cohort) -> Iterator[Finding]:
    """Predictors whose levels hold very different shares of cases. A column named like a site needs less."""
    chosen = cohort.sample.one_row_each
    y, columns = cohort.sample.y[chosen], {column.name: column for column in cohort.schema.columns}
    for name in cohort.table.columns.drop(cohort.schema.outcome.name):
        named = _SITE.search(phrase(name)) is not None
        if name in columns:
            values = cohort.sample.values[chosen, cohort.schema.names.index(name)]
            levels = columns[name].levels
            if not named and levels and _are_answers(levels):
                continue
            codes = pd.factorize(values, sort=True)[0]
        elif named:
            codes, levels = pd.factorize(each(cohort.table[name].iloc[chosen], key, ""))[0], ("",)
        else:
            continue
        if not 1 <= codes.max() < (_MOST_SITES if named or levels else 30):
            continue
        between = _variance_between(codes[codes >= 0], y[codes >= 0], ordered=not named and not levels)
        if between >= (_IF_NAMED if named else _IN_ANY_CASE):
            shares = pd.Series(y).groupby(codes).agg(["mean", "size"]).query("size >= 5")["mean"]
            message = (
                f"The share with diabetes runs from {shares.min():.0%} to {shares.max():.0%} between the "
                f"levels of {name}. If these are sites or sources, the pooled AUROC gives credit for telling "
                "them apart."
            )
            remedy = f"Quote the study's AUROC within {name}, or judge it with validation=by_column."
            yield Finding(SITE_FINDING, (name,), message, remedy)


def _are_answers(levels: tuple[str, ...]) -> bool:
    """Yes and no, or bands of a measurement, such as `45-64`."""
    keys = set(map(key, levels))
    banded = all(re.search(r"[<>≤≥+]|\d ?(-|–|to) ?\d", text) for text in keys if not is_number(text))
    return keys <= YES | NO or (banded and not all(map(is_number, keys)))


def _variance_between(codes: Array, y: Array, ordered: bool) -> float:
    """The share of variance between levels, less what chance gives. Of `ordered` codes, a trend is honest."""
    sizes = np.bincount(codes)
    if not (variance := y.var()):
        return 0.0
    shares = np.bincount(codes, y) / sizes
    expected = np.full(len(sizes), y.mean())
    if ordered:
        from scipy.optimize import isotonic_regression

        fits = [isotonic_regression(shares, weights=sizes, increasing=rising).x for rising in (True, False)]
        expected = min(fits, key=lambda fit: float(sizes @ (shares - fit) ** 2))
    chi_square, freedom = sizes @ (shares - expected) ** 2 / variance, len(sizes) - 1
    share = (chi_square - freedom) / len(y)
    return float(share) if chdtrc(freedom, chi_square) < 1e-4 else 0.0


def binding_samples(cohort: Cohort) -> Iterator[Finding]:
    """Conditions on a site or a period would keep the model from every other."""
    for one in cohort.schema.eligibility.criteria:
        if _SITE.search(name := phrase(one.column.name)) or _PERIOD.search(name):
            message = f"{one.condition} is in data.where, so the model will give no risk to anyone else."
            remedy = "If it only chooses the sample, move it to data.sample."
            yield Finding("binding-sample", (one.column.name,), message, remedy)
