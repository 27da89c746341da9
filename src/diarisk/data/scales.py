"""A whole column on another scale. Row by row, many of its values could pass for real ones."""

import shlex

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array
from diarisk.data.units import Conversion, unit_in, usual_conversions

_FEWEST_VALUES = 8  # distinct ones
_AS_GIVEN = Conversion()


def model_unit(column: Column) -> str:
    return column.unit or unit_in(column.name)


def described(column: Column) -> str:
    """The words by which its analyte is known."""
    return f"{column.name} ({column.label})" if column.label else column.name


def other_scale(
    column: Column, cells: pd.Series, stated: bool = False, convert: Conversion = _AS_GIVEN
) -> Finding | None:
    """`cells` are as given, and `convert` is what their `stated` unit asks for.

    Stating the model's own unit vouches for patients who really differ, unless another unit plainly fits.
    """
    if len(cells) < _FEWEST_VALUES:
        return None
    given = column.read(cells)
    values = convert(given := given[np.isfinite(given)])
    if not len(values) or _share_outside(values, column.quantiles[0], column.quantiles[-1]) < 0.75:
        return None
    if len(np.unique(values)) < _FEWEST_VALUES:
        return None
    vouched, unseen = stated and convert == _AS_GIVEN, _share_outside(values, *column.seen)
    here, usual, unit = float(np.median(values)), float(np.median(column.quantiles)), model_unit(column)
    message = (
        f"{column.name} is on another scale: its median is {here:.4g}"
        f"{' once converted' * (convert != _AS_GIVEN)}, against {usual:.4g} in training."
    )
    if (likely := _likely_units(column, float(np.median(given)))) and (unseen > 0.5 or not vouched):
        flag = shlex.join(["--unit", f"{column.name}={likely[0] if unit else ' to '.join(likely)}"])
        remedy = f"If so, give {flag}."
        remedy += " If these patients really differ so much, state the model's unit that way." * (not stated)
        return Finding("other-scale", (column.name,), f"{message} It looks like {likely[0]}.", remedy)
    if not vouched and unseen >= 0.9 and usual > 0 and not 0.5 < here / usual < 2:
        flag = shlex.join(["--unit", f"{column.name}=UNIT{' to UNIT' * (not unit)}"])
        return Finding("other-scale", (column.name,), message, f"State its true unit, as in {flag}.")
    return None


def _likely_units(column: Column, median: float) -> tuple[str, str] | None:
    """The file's unit and the model's that would bring this median among the usual values of training."""
    unit, (low, usual, high) = model_unit(column), column.at_shares(np.array([0.1, 0.5, 0.9]))
    ways = [*usual_conversions(described(column), unit), *[(unit, unit, _AS_GIVEN)] * bool(unit)]
    distances = {
        (given, wanted): abs(convert(median) - usual)
        for given, wanted, convert in ways
        if low <= convert(median) <= high
    }
    return min(distances, key=distances.__getitem__, default=None)


def unrecorded_unit(column: Column, values: Array, unit: str) -> Finding:
    """For a model that does not know its own unit. Only many values can show that it is the same."""
    many = bool(column.seen) and len(np.unique(values[np.isfinite(values)])) >= _FEWEST_VALUES
    message = f"{column.name} is given in {unit}, but the model does not record its own unit."
    message += " The values are on the scale of training, and were taken as they are." * many
    flag = shlex.join(["--unit", f"{column.name}={unit} to UNIT"])
    remedy = f"State both units, even if they are the same, as in {flag}."
    return Finding("unit-not-checked" if many else "unit-not-known", (column.name,), message, remedy)


def _share_outside(values: Array, low: float, high: float) -> float:
    return float(np.mean((values < low) | (values > high)))


def units_for(column: Column) -> list[str]:
    """The model's unit, then the others in which it is often measured. Empty if there are no others."""
    unit = "" if column.levels or column.is_date else model_unit(column)
    others = [given for given, *_ in usual_conversions(described(column), unit)] if unit else []
    return [unit, *others] if others else []
