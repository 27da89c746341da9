"""The checks that run before every study."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import ceil, exp, log

import numpy as np

from diarisk.data.audit.afterwards import known_afterwards, undeclared_follow_up
from diarisk.data.audit.giveaways import giveaways
from diarisk.data.audit.sites import binding_samples, sites
from diarisk.data.audit.twins import twin_columns
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.cohort.odd_values import impossible_zeros
from diarisk.data.cohort.reach import groups_out_of_reach
from diarisk.data.column import Column
from diarisk.data.findings import Finding, Severity, gravest_first
from diarisk.data.names import find_all, list_setting, phrase
from diarisk.data.sample import rarer_class
from diarisk.data.weighting import in_years, within
from diarisk.data.weights import effective_rows

FEWEST_PER_CLASS = 10
_DEFINES_DIABETES = re.compile(r"a1 ?c|\bghb\b|glyc(ated|osylated|oha?emoglobin)")
_AFTER_DIAGNOSIS = re.compile(
    r"metformin|sulfonyl|sulphonyl|gliptin|gliflozin|glp ?1"
    r"|antidiabet|hypoglyc|diagnos|\bdx\b|onset|retinopathy|neuropathy|nephropathy"
    r"|(diabet\w*|\bdm|t2dm?) (med|drug|pill|treat|therap|diet|duration|type|status|year|complic)"
    r"|(duration|years|told|type).* (diabet|dm\b)"
    r"|(on|taking|takes|uses?) insulin|insulin (use|dose|therap|treat)"
)


def audit(cohort: Cohort) -> list[Finding]:
    """Every finding on a cohort, the gravest first."""
    sample = cohort.sample
    dropped = find_all(cohort.settings.drop, cohort.table.columns, "data.drop")
    findings = [
        *cohort.findings,
        *_sample_size(cohort),
        *groups_out_of_reach(sample),
        *binding_samples(cohort),
        *_leaks(cohort, dropped),
        *undeclared_follow_up(cohort),
    ]
    if sample.rarer_class >= FEWEST_PER_CLASS:
        stopped = {finding.columns for finding in findings if finding.severity == Severity.STOP}
        findings += [finding for finding in sites(cohort) if finding.columns not in stopped]
    findings += twin_columns(sample, dropped)
    for column, values in zip(cohort.schema.columns, sample.values.T, strict=True):
        findings += [*_name(column, bool(sample.follow_up)), *_heavy_missingness(column)]
        findings += impossible_zeros(column, values, sample.groups)
    return gravest_first(findings)


def _leaks(cohort: Cohort, dropped: list[str]) -> Iterator[Finding]:
    """A remedy repeats the columns that are listed already, as a setting replaces its list."""
    sample, accepted = cohort.sample, find_all(cohort.settings.accept, cohort.table.columns, "data.accept")
    weights, chosen = 1 / np.bincount(sample.groups)[sample.groups], sample.one_row_each
    enough = rarer_class(cohort.ever, sample.groups) >= FEWEST_PER_CLASS
    for column, values in zip(cohort.schema.columns, sample.values.T, strict=True):
        remedy = (
            f"Leave it out with {list_setting('data.drop', [*dropped, column.name])}. If it really is "
            f"known before the outcome, keep it with {list_setting('data.accept', [*accepted, column.name])}."
        )
        leaks = list(known_afterwards(cohort, column, values, chosen, remedy))
        if enough and not any(leak.severity == Severity.STOP for leak in leaks):
            leaks += giveaways(column, values, cohort.ever, weights, remedy)
        for leak in leaks:
            if column.name in accepted and leak.severity == Severity.STOP:
                leak = replace(leak, code="accepted-giveaway", remedy="It is kept, as data.accept asks.")
            yield leak


def _name(column: Column, followed: bool) -> Iterator[Finding]:
    """In a follow-up, HbA1c at baseline is an honest predictor."""
    name = phrase(column.name)
    if _AFTER_DIAGNOSIS.search(name) or (_DEFINES_DIABETES.search(name) and not followed):
        message = f"The name {column.name} suggests something that defines or follows a diagnosis."
        yield Finding(
            "suspicious-name", (column.name,), message, "If it does, list it in data.defines_outcome."
        )


def _heavy_missingness(column: Column) -> Iterator[Finding]:
    if column.missing_share >= 0.4:
        message = f"{column.name} is missing in {column.missing_share:.0%} of rows."
        remedy = "Check that it will be missing for the same reasons where the model is used."
        yield Finding("heavy-missingness", (column.name,), message, remedy)


def _sample_size(cohort: Cohort) -> Iterator[Finding]:
    sample = cohort.sample.rows(cohort.sample.known)
    known = f" with a known outcome at {in_years(sample.follow_up.horizon)}" if sample.follow_up else ""
    if sample.rarer_class < FEWEST_PER_CLASS:
        message = (
            f"Only {sample.rarer_class} patients have the rarer outcome{within(cohort.settings.horizon)}. "
            f"Validation needs at least {FEWEST_PER_CLASS} with diabetes and {FEWEST_PER_CLASS} without."
        )
        remedy = "Collect more patients, or widen data.where."
        if cohort.schema.id and sample.patients < len(sample):
            remedy = (
                f"Check that {cohort.schema.id} names the patient: {len(sample):,} rows share "
                f"{sample.patients:,} ids."
            )
        yield Finding("too-few-to-validate", (), message, remedy)
        return
    parameters = sum(max(1, len(column.levels) - 1) for column in cohort.schema.columns)
    prevalence = float(sample.y.mean())
    needed = max(riley(parameters, prevalence, 0.15 * _highest_r2(prevalence)))
    worth = round(sample.patients * effective_rows(sample.weight) / len(sample))
    if worth < needed:
        known += f", worth {worth:,} of equal weight," * sample.is_weighted
        message = (
            f"{sample.patients:,} patients{known} are few for {parameters} parameters: Riley's criteria ask "
            f"for {needed:,}, if the model explains 15% of the most that it could."
        )
        yield Finding("few-events", (), message, "Use fewer predictors, chosen beforehand, or more patients.")


def riley(parameters: int, prevalence: float, r2: float) -> tuple[int, int, int]:
    """The patients needed for little shrinkage, little optimism and a precise overall risk.

    `r2` is the expected Cox-Snell R². The criteria are for regression: for an ensemble they are a floor.

    >>> riley(24, 0.174, 0.288)
    (623, 662, 221)
    """

    def size(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r2 / shrinkage)))

    precise = ceil((1.96 / 0.05) ** 2 * prevalence * (1 - prevalence))
    return size(0.9), size(r2 / (r2 + 0.05 * _highest_r2(prevalence))), precise


def _highest_r2(prevalence: float) -> float:
    return 1 - exp(2 * (prevalence * log(prevalence) + (1 - prevalence) * log(1 - prevalence)))
