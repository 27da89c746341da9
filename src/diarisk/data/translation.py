"""Another site's table, in the names, units and codes of a model."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cells import answer, answers, has_code, numbers
from diarisk.data.column import Column
from diarisk.data.conditions import column_of, with_numbers, without_codes
from diarisk.data.findings import Finding, raise_first_stop
from diarisk.data.headers import by_column, given_headers, headers_for, missing_codes, renamed, with_new_names
from diarisk.data.names import compact, heading
from diarisk.data.scales import FEWEST_VALUES, SAME, described, model_unit, other_scale, unrecorded_unit
from diarisk.data.schema import Schema
from diarisk.data.units import Conversion, conversion, split_unit, unit_in
from diarisk.errors import DiariskError

_DECIMALS = 6  # so that a converted value still equals the limit that it equalled


@dataclass(frozen=True, eq=False)
class Translated:
    """`converted` names the columns whose unit was changed. `settings` use the table's new names."""

    table: pd.DataFrame
    settings: DataSettings
    converted: list[str]
    findings: list[Finding]

    def checked(self) -> pd.DataFrame:
        """The table, unless one of its columns is on another scale."""
        raise_first_stop(self.findings)
        return self.table


def renamed_and_recoded(table: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    """What `data.rename` and `data.recode` ask for, which needs no model."""
    return _recoded(renamed(table, given_headers(table, settings)), settings.recode)


def translated(table: pd.DataFrame, schema: Schema, settings: DataSettings | None = None) -> Translated:
    """Columns that the model does not know are kept as they are, and those that it lacks stay absent."""
    settings = as_given = settings or DataSettings()
    given = given_headers(table, settings)
    headers = headers_for(table, schema, given)
    settings = with_new_names(settings, {heading(header): name for name, header in headers.items()})
    table = _recoded(renamed(table, headers), settings.recode)
    units, codes = by_column(table, settings.units, "units"), missing_codes(table, settings)
    conversions, findings = {}, []
    for column in (one for one in schema.inputs if one.name in headers):
        name, header = column.name, headers[column.name]
        if name in codes:
            table[name] = without_codes(table[name], codes[name])
        if column.levels or column.is_date or units.get(name) == SAME:
            continue
        unit, wanted = _units(column, header, units.get(name, ""), chosen=header in given.values())
        convert = conversion(described(column), unit, wanted) if wanted else Conversion()
        if (
            column.seen
            and len(table) >= FEWEST_VALUES
            and (doubt := other_scale(column, table[name], convert))
        ):
            findings.append(doubt)
        elif unit and not wanted:
            findings.append(unrecorded_unit(column, column.read(table[name]), unit))
        if convert != Conversion():
            table[name], conversions[name] = _converted(table[name], convert, column.missing_codes), convert
    settings = _with_limits(settings, as_given, conversions) if conversions else settings
    return Translated(table, settings, list(conversions), [*findings, *schema.eligibility.doubts(table)])


def _with_limits(
    settings: DataSettings, as_given: DataSettings, conversions: Mapping[str, Conversion]
) -> DataSettings:
    """A condition is in the file's unit, unless it is written with a name of the model's that holds one."""

    def converted(condition: str, written: str) -> str:
        name = column_of(condition)
        if name not in conversions or (compact(column_of(written)) == compact(name) and unit_in(name)):
            return condition
        return with_numbers(condition, lambda limit: np.round(conversions[name](limit), _DECIMALS))

    return replace(
        settings,
        where=list(map(converted, settings.where, as_given.where, strict=True)),
        sample=list(map(converted, settings.sample, as_given.sample, strict=True)),
        score_items={
            item: converted(one, as_given.score_items[item]) for item, one in settings.score_items.items()
        },
    )


def _recoded(table: pd.DataFrame, recode: Mapping[str, Mapping[Any, Any]]) -> pd.DataFrame:
    """A value that is not listed stays as it is. YAML reads yes and no as true and false."""
    for name, codes in by_column(table, recode, "recode").items():
        keys, cells = answers(table[name]), table[name].to_numpy(dtype=object, copy=True)
        for old, new in codes.items():
            cells[keys == answer(old)] = ("no", "yes")[new] if isinstance(new, bool) else new
        table[name] = pd.Series(cells, index=table.index, dtype=object)
    return table


def _units(column: Column, header: Any, stated: str, chosen: bool) -> tuple[str, str]:
    """The file's unit and the model's, each empty if it is not known. `chosen` says that it was renamed."""
    name, (unit, _, wanted) = column.name, stated.partition(" to ")
    respelt = compact(header) != compact(name)
    in_header = unit_in(str(header)) if respelt else ""
    if respelt and not (in_header or chosen):
        raise DiariskError(
            f"{header} may be {name}, but {split_unit(str(header))[1]!r} is no unit that diarisk knows. If "
            f"it is, add {shlex.join(['--rename', f'{name}={header}'])}, and give any unit with --unit."
        )
    if unit and in_header and conversion(described(column), unit, in_header) != Conversion():
        raise DiariskError(
            f"The header {header} says {in_header}, but the unit of {name} is given as {unit}. Correct the "
            f"header, or add {shlex.join(['--unit', f'{name}={in_header}'])}."
        )
    unit = unit or in_header
    return unit, unit and (wanted or model_unit(column))


def _converted(cells: pd.Series, convert: Conversion, codes: tuple[str, ...]) -> pd.Series:
    """A code for missing, and whatever is no number, stays as it is."""
    values = numbers(cells)
    kept = np.isinf(values) | has_code(cells, codes, values)
    converted = pd.Series(np.round(convert(values), _DECIMALS), index=cells.index)
    return converted.astype(object).mask(kept, cells) if kept.any() else converted
