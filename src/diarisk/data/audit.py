"""The checks that run before every study."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import ceil, exp, log

import numpy as np

from diarisk.data.cohort import Cohort
from diarisk.data.column import Column
from diarisk.data.findings import Finding, Severity, gravest_first
from diarisk.data.giveaways import giveaways
from diarisk.data.names import find_all, words
from diarisk.data.sample import Array
from diarisk.errors import counted

FEWEST_PER_CLASS = 10
_AFTER_DIAGNOSIS = re.compile(
    r"a1 ?c|\bghb\b|glyc(ated|osylated|oha?emoglobin)|metformin|sulfonyl|sulphonyl|gliptin|gliflozin|glp ?1"
    r"|antidiabet|hypoglyc|diagnos|\bdx\b|onset|retinopathy|neuropathy|nephropathy"
    r"|(diabet\w*|\bdm|t2dm?) (med|drug|pill|treat|therap|diet|duration|type|status|year|complic)"
    r"|(duration|years|told|type).* (diabet|dm\b)"
    r"|(on|taking|takes|uses?) insulin|insulin (use|dose|therap|treat)"
)
_NEVER_ZERO = re.compile(
    r"\b(glucose|glu|bmi|pressure|bp|sbp|dbp|systolic|diastolic|insulin|skin|height|weight|waist"
    r"|chol|cholesterol|hdl|ldl|triglycerides?|creatinine|pulse)\b"
)
_SENTINELS = (-9999, -999, -99, -9, -8, -7, -1, 77, 88, 99, 777, 888, 999, 999.9, 7777, 8888, 9999, 99999)


def audit(cohort: Cohort) -> list[Finding]:
    """Every finding on a cohort, the gravest first."""
    findings = [*cohort.findings, *_sample_size(cohort)]
    accepted = find_all(cohort.settings.accept, cohort.table.columns, "data.accept")
    enough = cohort.sample.rarer_class >= FEWEST_PER_CLASS
    for column, values in zip(cohort.schema.columns, cohort.sample.values.T, strict=True):
        for finding in giveaways(column, values, cohort.sample.y) if enough else ():
            if column.name in accepted and finding.severity == Severity.STOP:
                finding = replace(
                    finding, code="accepted-giveaway", remedy="It is kept, as data.accept asks."
                )
            findings.append(finding)
        findings += _name(column)
        findings += _missing_values(column, values[~np.isnan(values)])
    return gravest_first(findings)


def _name(column: Column) -> Iterator[Finding]:
    if _AFTER_DIAGNOSIS.search(" ".join(words(column.name))):
        message = f"The name {column.name} suggests something that defines or follows a diagnosis."
        yield Finding(
            "suspicious-name", (column.name,), message, "If it does, list it in data.defines_outcome."
        )


def _missing_values(column: Column, present: Array) -> Iterator[Finding]:
    name = column.name
    if column.missing_share >= 0.4:
        message = f"{name} is missing in {column.missing_share:.0%} of rows."
        remedy = "Check that it will be missing for the same reasons where the model is used."
        yield Finding("heavy-missingness", (name,), message, remedy)
    distinct = np.unique(present)
    if column.levels or len(distinct) < 4:
        return
    if distinct[0] == 0 and len(distinct) > 10 and not column.declared:
        alone = (
            distinct[1] > 0.25 * np.median(present[present > 0])
            and distinct[1] > 8 * np.diff(distinct[1:6]).mean()
        )
        if alone or _NEVER_ZERO.search(" ".join(words(name))):
            message = f"{name} is 0 in {counted(np.sum(present == 0), 'row')}, which it can hardly be."
            remedy = f"If 0 means not measured, add {name} to data.zero_is_missing."
            yield Finding("impossible-zeros", (name,), message, remedy)
    codes = np.isin(distinct, _SENTINELS)
    rest = distinct[~codes]
    for code in distinct[codes] if len(rest) > 1 else ():
        times = int(np.sum(present == code))
        if code < 0 <= rest[0] or code > rest[-1] + np.ptp(rest) * (1 if times == 1 else 0.25):
            message = f"{name} is {code:g} in {counted(times, 'row')}, apart from all its other values."
            remedy = f"If that is a code for missing, add data.missing_codes.{name}=[{code:g}]."
            yield Finding("sentinel-code", (name,), message, remedy)


def _sample_size(cohort: Cohort) -> Iterator[Finding]:
    sample = cohort.sample
    if sample.rarer_class < FEWEST_PER_CLASS:
        message = (
            f"Only {sample.rarer_class} patients have the rarer outcome. Validation needs at least "
            f"{FEWEST_PER_CLASS} with diabetes and {FEWEST_PER_CLASS} without."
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
    if sample.patients < needed:
        message = (
            f"{sample.patients:,} patients are few for {parameters} parameters: Riley's criteria ask for "
            f"{needed:,}, if the model explains 15% of the most that it could."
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
