"""Which columns of a table are predictors, and how each is to be read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cells import tidy
from diarisk.data.cohort.kinds import Kind, kind_of
from diarisk.data.cohort.survey import survey_design
from diarisk.data.column import MAX_LEVELS, Column
from diarisk.data.conditions import column_of, conditions_in
from diarisk.data.findings import Finding
from diarisk.data.headers import by_column, missing_codes
from diarisk.data.names import column_setting, find, find_all
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing

MAX_PREDICTORS = 2000


@dataclass(frozen=True)
class Roles:
    kinds: dict[str, Kind]
    predictors: list[str]
    findings: list[Finding]


def kinds_of(table: pd.DataFrame, reserved: set[str]) -> dict[str, Kind]:
    return {name: kind_of(name, table[name]) for name in table.columns if name not in reserved}


def describing(kinds: Mapping[str, Kind]) -> list[str]:
    """The measurements and categories, predictors or not."""
    return [name for name, kind in kinds.items() if kind in (Kind.NUMBER, Kind.CATEGORY)]


def offered_columns(table: pd.DataFrame, settings: DataSettings, reserved: set[str]) -> list[str]:
    """The columns that the settings allow as predictors. `reserved` ones have other roles."""
    barred = _named(table, settings.drop, "drop") | _named(table, settings.defines_outcome, "defines_outcome")
    chosen = find_all(settings.predictors, table.columns, "data.predictors")
    if clash := set(chosen) & (reserved | _named(table, settings.defines_outcome, "defines_outcome")):
        raise DiariskError(
            f"{listing(sorted(clash))} cannot be in data.predictors: the outcome, the columns that define "
            "it, the patient id, the follow-up and a survey's design are never predictors."
        )
    offered = [name for name in dict.fromkeys(chosen or table.columns) if name not in barred | reserved]
    if len(offered) > MAX_PREDICTORS:
        raise DiariskError(
            f"There are {len(offered):,} predictors, and the limit is {MAX_PREDICTORS:,}. "
            "Name those to use with data.predictors=[...]."
        )
    return offered


def assign_roles(
    table: pd.DataFrame, settings: DataSettings, offered: list[str], kinds: dict[str, Kind]
) -> Roles:
    """Leave out what describes no patient, unless the settings ask for it."""
    declared = _named(table, settings.categorical, "categorical")
    unasked = [] if settings.predictors else [name for name in offered if name not in declared]
    design = survey_design(table, kinds)
    left_out, findings = set[str](), []
    for code, names, reason, remedy in (
        (
            "survey-design",
            design,
            "they describe a survey's design, not its people",
            "For the population's figures, name them in data.weight, data.cluster and data.strata. To use "
            "one as a predictor, list it in data.predictors.",
        ),
        (
            "identifier",
            [name for name in kinds if kinds[name] == Kind.IDENTIFIER],
            "they look like identifiers",
            "If one names the patient, set data.id. If one is a measurement, list it in data.predictors.",
        ),
        (
            "date-or-text",
            [name for name in kinds if kinds[name] in (Kind.DATE, Kind.TEXT)],
            "they hold dates or free text",
            "To use one, list it in data.predictors.",
        ),
    ):
        if matching := [name for name in unasked if name in names and name not in left_out]:
            findings.append(
                Finding(code, tuple(matching), f"Left out, as {reason}: {listing(matching)}.", remedy)
            )
            left_out.update(matching)
    predictors = [name for name in offered if name not in left_out]
    return Roles(kinds | dict.fromkeys(declared, Kind.CATEGORY), predictors, findings)


def condition_columns(table: pd.DataFrame, settings: DataSettings) -> Iterator[Column]:
    """The columns of `data.where`, with enough of their values to tell another site's codes or unit by."""
    codes, units = missing_codes(table, settings), by_column(table, settings.units, "units")
    for condition in conditions_in(settings.where, table.columns):
        name = find(column_of(condition), table.columns, "data.where")
        column, cells = Column(name, unit=units.get(name, ""), missing_codes=codes.get(name, ())), table[name]
        kind, values = kind_of(name, cells), column.read(cells)
        if kind == Kind.CATEGORY and cells.nunique() <= MAX_LEVELS:
            column = column.with_levels(cells).with_rare_pooled(cells, np.arange(len(cells)))
        elif kind == Kind.NUMBER and np.isfinite(values).any():
            column = column.having_seen(values[np.isfinite(values)])
        yield column


def describe(table: pd.DataFrame, settings: DataSettings, roles: Roles) -> list[Column]:
    """How to read each predictor."""
    codes = missing_codes(table, settings)
    ranges = by_column(table, settings.ranges, "ranges")
    units, labels = by_column(table, settings.units, "units"), by_column(table, settings.labels, "labels")
    columns = []
    for name in roles.predictors:
        kind = roles.kinds[name]
        column = Column(
            name,
            is_date=kind == Kind.DATE,
            label=labels.get(name, ""),
            unit=units.get(name, ""),
            missing_codes=codes.get(name, ()),
            declared=tuple(ranges.get(name, ())),
        )
        numeric = kind in (Kind.NUMBER, Kind.DATE) or name in ranges
        if not numeric and (kind != Kind.IDENTIFIER or np.isinf(column.read(table[name])).any()):
            column = column.with_levels(table[name])
        columns.append(column)
    return columns


def read_strictly(column: Column, cells: pd.Series) -> Array:
    """Read a training column. A value that cannot be read stops the study, as any guess would bias it."""
    values = column.read(cells)
    if (unreadable := np.isinf(values)).any():
        examples = listing((repr(tidy(value)[:20]) for value in cells[unreadable].unique()), 3)
        fix = (
            "Write dates as 2024-01-31."
            if column.is_date
            else "Replace each with a plain number (no unit, no <, no comma that could mark thousands), or "
            f"declare it missing with {column_setting('data.missing_codes', column.name, '...')}. If the "
            "column is a category, list it in data.categorical."
        )
        raise DiariskError(
            f"{column.name} holds {'dates' if column.is_date else 'numbers'}, but {examples} cannot be read "
            f"(row {listing(cells.index[unreadable], 8)}). {fix}"
        )
    return values


def _named(table: pd.DataFrame, names: Sequence[str], setting: str) -> set[str]:
    return set(find_all(names, table.columns, f"data.{setting}"))
