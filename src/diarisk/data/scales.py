"""A whole column on another scale. Row by row, many of its values could pass for real ones."""

import shlex

import numpy as np
import pandas as pd

from diarisk.data.column import Column
from diarisk.data.findings import Finding
from diarisk.data.sample import Array
from diarisk.data.units import Conversion, unit_in, usual_conversions

SAME = "same"  # in place of a unit, it vouches that the values are on the scale of training
FEWEST_VALUES = 8  # distinct ones
_AS_GIVEN = Conversion()


def model_unit(column: Column) -> str:
    return column.unit or unit_in(column.name)


def described(column: Column) -> str:
    """The words by which its analyte is known."""
    return f"{column.name} ({column.label})" if column.label else column.name


def other_scale(column: Column, cells: pd.Series, convert: Conversion = _AS_GIVEN) -> Finding | None:
    """`cells` are as given, and `convert` is what their stated unit asks for."""
    given = column.read(cells)
    values = convert(given := given[np.isfinite(given)])
    if not len(values) or column.quantiles[0] <= (here := float(np.median(values))) <= column.quantiles[-1]:
        return None
    if len(np.unique(values)) < FEWEST_VALUES:
        return None
    usual, unit = float(np.median(column.quantiles)), model_unit(column)
    message = (
        f"{column.name} is on another scale: its median is {here:.4g}"
        f"{' once converted' * (convert != _AS_GIVEN)}, against {usual:.4g} in training."
    )
    unseen = np.mean((values < column.seen[0]) | (values > column.seen[1]))
    if likely := _likely_units(column, float(np.median(given))):
        message += f" Its unit looks like {likely[0]}{f', not {likely[1]}' * (likely[0] != likely[1])}."
    elif not (unseen >= 0.9 and usual > 0 and not 0.5 < here / usual < 2):
        return None
    units = (likely or ("UNIT", "UNIT"))[: 1 if unit else 2]
    remedy = (
        f"Give its true unit, as in {_flag(column, ' to '.join(units))}. If these patients really differ so "
        f"much, give {_flag(column, SAME)}."
    )
    return Finding("other-scale", (column.name,), message, remedy)


def _flag(column: Column, unit: str) -> str:
    return shlex.join(["--unit", f"{column.name}={unit}"])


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
    many = bool(column.seen) and len(np.unique(values[np.isfinite(values)])) >= FEWEST_VALUES
    message = f"{column.name} is given in {unit}, but the model does not record its own unit."
    message += " The values are on the scale of training, and were taken as they are." * many
    remedy = f"Give {_flag(column, SAME)}, or both units, as in {_flag(column, f'{unit} to UNIT')}."
    return Finding("unit-not-checked" if many else "unit-not-known", (column.name,), message, remedy)


def units_for(column: Column) -> list[str]:
    """The model's unit, then the others in which it is often measured. Empty if there are no others."""
    unit = "" if column.levels or column.is_date else model_unit(column)
    others = [given for given, *_ in usual_conversions(described(column), unit)] if unit else []
    return [unit, *others] if others else []
