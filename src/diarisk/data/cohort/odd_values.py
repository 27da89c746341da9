"""Numbers that are no measurements: slips of the hand, codes for missing, and zeros that cannot be."""

import re
from collections.abc import Iterator

import numpy as np

from diarisk.data.cohort.follow_up import names_a_duration
from diarisk.data.cohort.shapes import is_bell_shaped
from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.names import column_setting, phrase, words
from diarisk.data.sample import Array
from diarisk.errors import counted, listing

_SENTINELS = (-9999, -999, -99, -9, -8, -7, -1, 77, 88, 99, 777, 888, 999, 999.9, 7777, 8888, 9999, 99999)
_NEVER_ZERO = re.compile(
    r"\b(glucose|glu|bmi|pressure|bp|sbp|dbp|systolic|diastolic|insulin|skin|height|weight|waist"
    r"|chol|cholesterol|hdl|ldl|triglycerides?|creatinine|pulse)\b"
)
_MAY_BE_ZERO = {"gain", "loss", "change", "difference", "dose", "units"}
# The sickest patients have ten times, or a tenth, of the usual value.
_LONG_TAILED = re.compile(
    r"creat|kreat|\b(e?gfr|alt|ast|alat|asat|got|gpt|ggt|alp|ck|tg|trig\w*|tsh|u?acr|bnp|psa|plt|wbc)\b|crp\b"
    r"|insulin|albuminuri|urine|ferritin|bili|troponin|platelet|lipase|antibod"
)
_MOST_SLIPS = 0.03


def set_aside(column: Column, values: Array) -> list[Finding]:
    """Blank the values that would bend a fit, in place, and say which. No outcome is looked at."""
    findings = []
    if column.declared and (outside := (values < column.declared[0]) | (values > column.declared[1])).any():
        message = (
            f"{column.name} has {counted(outside.sum(), 'value')} outside its declared range of "
            f"{column.declared[0]:g} to {column.declared[1]:g}. They count as missing."
        )
        findings.append(Finding("out-of-range", (column.name,), message, "Correct them, or widen the range."))
        values[outside] = np.nan
    if column.levels or column.is_date:
        return findings
    present = np.sort(values[~np.isnan(values)])
    long_tailed = _LONG_TAILED.search(phrase(column.name)) is not None
    apart = np.empty(0) if column.declared else _apart(present, long_tailed)
    codes = _sentinels(present)
    for code in codes:
        done = " It counts as missing." * (code in apart)
        rows = counted(np.sum(present == code), "row")
        setting = column_setting("data.missing_codes", column.name, f"{code:g}")
        message = f"{column.name} is {code:g} in {rows}, apart from all its other values.{done}"
        remedy = f"If that is a code for missing, add {setting}."
        findings.append(Finding("sentinel-code", (column.name,), message, remedy))
    far = np.isin(values, apart)
    if len(slips := values[far & ~np.isin(values, codes)]):
        rest, limits = values[~far], column_setting("data.ranges", column.name, "LOW,HIGH")
        message = (
            f"{column.name} has {counted(len(slips), 'value')} far from all the rest "
            f"({listing((f'{value:g}' for value in np.unique(slips)), 5)}, against {np.nanmin(rest):g} to "
            f"{np.nanmax(rest):g}), which may be mistyped or in another unit. They count as missing."
        )
        remedy = f"Correct them or, if they are real, give limits with {limits}."
        findings.append(Finding("typing-slip", (column.name,), message, remedy))
    values[far] = np.nan
    return findings


def _apart(ordered: Array, long_tailed: bool) -> Array:
    """The few values that lie far beyond the bulk of a column, with a gap before them.

    A positive measurement is judged by ratio. Far is fourfold, as it is in scoring, and more in a column
    that is itself widely spread.
    """
    if len(ordered) < 30 or len(np.unique(ordered)) < 5:
        return np.empty(0)
    falling = ordered[::-1]
    if np.mean(ordered < 0) > _MOST_SLIPS and ordered[0] not in _SENTINELS:
        return np.union1d(_far_out(falling, -falling, 6), _far_out(ordered, ordered, 6))
    negative = (below := _far_out(falling, -falling, 2.5))[below < 0]
    if len(positive := ordered[ordered > 0]) < 30:
        return negative
    logs, twofold = np.log(positive), np.log(2)
    high = _far_out(positive, logs, 2, np.log(30 if long_tailed else 4), twofold)
    low = _far_out(positive[::-1], -logs[::-1], 2, np.log(30 if long_tailed else 5), twofold)
    # Near zero every ratio is large, so the gap must be wide in the column's own unit too.
    if len(low) and positive[len(low)] - low.max() < np.ptp(np.quantile(positive, [0.25, 0.75])):
        low = low[:0]
    return np.concatenate([negative, low, high])


def _far_out(values: Array, scale: Array, times: float, least: float = 0, step: float = 0) -> Array:
    """The values at the end of a rising scale, from the first that is far out and follows a gap.

    The bulk is all but the last few values and any codes for missing. Far is over `least` beyond it, and
    over `times` the way from the median to its edge. A gap is over `step`, and over half that way.
    """
    end = len(values) - int(np.argmin(np.isin(values, _SENTINELS)[::-1]))
    edge = max(0, end - 1 - max(3, int(_MOST_SLIPS * len(values))))
    way = scale[edge] - np.median(scale[:end])
    far = scale[edge + 1 :] - scale[edge] > max(least, times * way)
    first = np.flatnonzero(far & (np.diff(scale[edge:]) > max(step, way / 2)))
    return values[edge + 1 + first[0] :] if len(first) and way > 0 else values[:0]


def _sentinels(ordered: Array) -> list[float]:
    """Values such as 999 and −1 that lie outside the others."""
    distinct, times = np.unique(ordered, return_counts=True)
    is_code = np.isin(distinct, _SENTINELS)
    if len(distinct) < 4 or len(rest := distinct[~is_code]) < 2:
        return []
    above = distinct > rest[-1] + np.ptp(rest) * np.where(times == 1, 1, 0.25)
    return list(distinct[is_code & (above | ((distinct < 0) & (rest[0] >= 0)))])


def impossible_zeros(column: Column, values: Array, groups: Array) -> Iterator[Finding]:
    """Zeros in a measurement that is named like one that has none, or that lie alone below one hump."""
    distinct = np.unique(values[~np.isnan(values)])
    if column.levels or column.declared or len(distinct) <= 10 or distinct[0] != 0:
        return
    positive, patients = values[values > 0], groups[values == 0]
    alone = distinct[1] > 0.25 * np.median(positive) and distinct[1] > 8 * np.diff(distinct[1:6]).mean()
    # The time since a first visit is 0 once for each patient.
    visits = len(patients) == len(np.unique(patients)) >= 0.9 * len(np.unique(groups))
    measured = alone and is_bell_shaped(positive) and not visits and not names_a_duration(column.name)
    name = words(column.name)
    if (measured or _NEVER_ZERO.search(" ".join(name))) and not _MAY_BE_ZERO & set(name):
        message = f"{column.name} is 0 in {counted(len(patients), 'row')}, which it can hardly be."
        remedy = f"If 0 means not measured, add {column.name} to data.zero_is_missing."
        yield Finding("impossible-zeros", (column.name,), message, remedy)
