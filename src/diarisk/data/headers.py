"""Which column of a table a setting, or a model, means."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cells import key, tidy
from diarisk.data.conditions import column_of
from diarisk.data.names import compact, find, find_all, heading
from diarisk.data.outcome import listed
from diarisk.data.schema import Schema
from diarisk.data.units import split_unit
from diarisk.errors import DiariskError, listing


def given_headers(table: pd.DataFrame, settings: DataSettings) -> dict[str, Any]:
    exact = {tidy(header): header for header in table.columns} if settings.rename else {}
    return {
        name: exact[find(header, exact, f"to rename to {name}")] for name, header in settings.rename.items()
    }


def headers_for(table: pd.DataFrame, schema: Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """The table's header for each name: as given, or alike but for case and spacing, or but for a unit."""
    inputs = [column.name for column in schema.inputs]
    loose = {compact(name): name for name in (*schema.roles, *inputs)}
    exact = {heading(name): name for name in (*schema.roles, *inputs)}
    headers = {exact.get(heading(name)) or loose.get(compact(name), name): one for name, one in given.items()}

    def unclaimed(spell: Callable[[Any], str]) -> dict[str, list[Any]]:
        claimed, alike = set(headers.values()), dict[str, list[Any]]()
        for header in table.columns.tolist():
            if header not in claimed:
                alike.setdefault(spell(header), []).append(header)
        return alike

    def claim(name: str, matching: list[Any]) -> None:
        if len(matching) > 1 and name in inputs:
            raise DiariskError(
                f"The input has more than one column called {name} ({listing(matching)}). Keep one, or "
                "choose with --rename."
            )
        if len(matching) == 1:
            headers[name] = matching.pop()

    for spell in (heading, compact):
        if lacking := [name for name in exact.values() if name not in headers]:
            alike = unclaimed(spell)
            for name in lacking:
                claim(name, alike.get(spell(name), []))
    if lacking := [one.name for one in schema.inputs if one.name not in headers and not one.levels]:
        alike = unclaimed(_before_unit)
        for name in lacking:
            # A unit may replace the name's own, as in `waist_in`, or follow it, as in `waist_cm (in)`.
            claim(name, alike.get(_before_unit(name) or compact(name)) or alike.get(compact(name), []))
    return headers


def _before_unit(header: object) -> str:
    """Empty if the header has no unit, as a bare stem would be a guess at it."""
    stem, unit = split_unit(str(header))
    return compact(stem) if unit else ""


def renamed(table: pd.DataFrame, headers: Mapping[str, Any]) -> pd.DataFrame:
    """A column that bears a name which is given to another makes way."""
    names = {header: name for name, header in headers.items()}
    if len(names) < len(headers):
        raise DiariskError("Two names are given to one column. Check --rename, or data.rename.")
    taken, given = set(map(heading, headers)), table.columns.tolist()
    labels = [names.get(one, f"{one} as given" if heading(one) in taken else one) for one in given]
    return table.copy(deep=False) if labels == given else table.set_axis(labels, axis=1)


def with_new_names(settings: DataSettings, names: Mapping[str, str]) -> DataSettings:
    """A setting may name a column as the file does, or as the model does."""
    models = {compact(name): name for name in names.values()}

    def named(name: Any) -> Any:
        return (models.get(compact(name)) or names.get(heading(name), name)) if name else name

    def in_condition(condition: str) -> str:
        return f"{named(column := column_of(condition))}{condition.removeprefix(column)}"

    changes: dict[str, Any] = {
        one: named(getattr(settings, one)) for one in ("target", "id", "weight", "cluster", "strata")
    }
    for one in ("units", "recode", "missing_codes", "bands"):
        changes[one] = {named(name): entry for name, entry in getattr(settings, one).items()}
    for one in ("where", "sample", "competing"):
        changes[one] = list(map(in_condition, getattr(settings, one)))
    changes["zero_is_missing"] = list(map(named, settings.zero_is_missing))
    changes["subgroups"] = settings.subgroups and list(map(named, settings.subgroups))
    changes["time"] = list(map(named, listed(settings.time))) or None
    changes["score_items"] = {item: in_condition(source) for item, source in settings.score_items.items()}
    return replace(settings, **changes)


def by_column[T](table: pd.DataFrame, entries: Mapping[str, T], setting: str) -> dict[str, T]:
    return {find(name, table.columns, f"data.{setting}"): entry for name, entry in entries.items()}


def missing_codes(table: pd.DataFrame, settings: DataSettings) -> dict[str, tuple[str, ...]]:
    codes = {
        name: tuple(map(key, given))
        for name, given in by_column(table, settings.missing_codes, "missing_codes").items()
    }
    for name in find_all(settings.zero_is_missing, table.columns, "data.zero_is_missing"):
        codes[name] = (*codes.get(name, ()), "0")
    return codes
