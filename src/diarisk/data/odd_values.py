"""Numbers that are no measurements: slips of the hand, codes for missing, and zeros that cannot be."""

import re
from collections.abc import Iterator

import numpy as np

from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.follow_up import names_a_duration
from diarisk.data.names import words
from diarisk.data.sample import Array
from diarisk.data.shapes import is_bell_shaped
from diarisk.errors import counted, listing

_SENTINELS = (-9999, -999, -99, -9, -8, -7, -1, 77, 88, 99, 777, 888, 999, 999.9, 7777, 8888, 9999, 99999)
_NEVER_ZERO = re.compile(
    r"\b(glucose|glu|bmi|pressure|bp|sbp|dbp|systolic|diastolic|insulin|skin|height|weight|waist"
    r"|chol|cholesterol|hdl|ldl|triglycerides?|creatinine|pulse)\b"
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
    apart = np.empty(0) if column.declared else _apart(present)
    codes = _sentinels(present)
    for code in codes:
        done = " It counts as missing." * (code in apart)
        rows, setting = (
            counted(np.sum(present == code), "row"),
            f"data.missing_codes.{column.name}=[{code:g}]",
        )
        message = f"{column.name} is {code:g} in {rows}, apart from all its other values.{done}"
        remedy = f"If that is a code for missing, add {setting}."
        findings.append(Finding("sentinel-code", (column.name,), message, remedy))
    far = np.isin(values, apart)
    if len(slips := values[far & ~np.isin(values, codes)]):
        rest = values[~far]
        message = (
            f"{column.name} has {counted(len(slips), 'value')} far from all the rest "
            f"({listing((f'{value:g}' for value in np.unique(slips)), 5)}, against {np.nanmin(rest):g} to "
            f"{np.nanmax(rest):g}), which may be mistyped or in another unit. They count as missing."
        )
        remedy = f"Correct them or, if they are real, give limits with data.ranges.{column.name}=[LOW,HIGH]."
        findings.append(Finding("typing-slip", (column.name,), message, remedy))
    values[far] = np.nan
    return findings


def _apart(ordered: Array) -> Array:
    """The few values that a wide gap sets apart from the rest.

    A positive measurement is judged by ratio: the gap must be threefold, and wider than all the way from
    the median to it, so that a long tail keeps its values.
    """
    if len(ordered) < 30 or len(np.unique(ordered)) < 10:
        return np.empty(0)
    falling = ordered[::-1]
    below = _past_gap(falling, -falling, 0, 2.5)
    if np.mean(ordered < 0) > _MOST_SLIPS and ordered[0] not in _SENTINELS:
        return np.union1d(_past_gap(falling, -falling, 0, 4), _past_gap(ordered, ordered, 0, 4))
    if len(positive := ordered[ordered > 0]) < 30:
        return below[below < 0]
    high = _past_gap(positive, np.log(positive), np.log(3), 1)
    low = _past_gap(positive[::-1], -np.log(positive[::-1]), np.log(2.5), 1)
    # Near zero every ratio is large, so the gap must be wide in the column's own unit too.
    if len(low) and positive[len(low)] - low.max() < np.ptp(np.quantile(positive, [0.25, 0.75])) / 2:
        low = low[:0]
    return np.concatenate([below[below < 0], low, high])


def _past_gap(values: Array, scale: Array, least: float, times: float) -> Array:
    """The values past the first wide gap near the end of a rising scale.

    Wide is over `least`, and over `times` the way from the median. Codes for missing may fill any share.
    """
    is_code = np.isin(values, _SENTINELS)
    codes_at_end = int(np.argmin(is_code[::-1]))
    end = len(values) - codes_at_end
    start = max(1, end - max(3, int(_MOST_SLIPS * len(values))))
    before, after = scale[start - 1 : -1], scale[start:]
    way = before - np.median(scale[:end])
    wide = np.flatnonzero((after - before > np.maximum(least, times * way)) & (way > 0))
    return values[start + wide[0] :] if len(wide) else values[:0]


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
    if measured or _NEVER_ZERO.search(" ".join(words(column.name))):
        message = f"{column.name} is 0 in {counted(len(patients), 'row')}, which it can hardly be."
        remedy = f"If 0 means not measured, add {column.name} to data.zero_is_missing."
        yield Finding("impossible-zeros", (column.name,), message, remedy)
