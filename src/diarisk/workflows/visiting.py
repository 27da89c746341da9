"""The start of every verb that takes a frozen model to other rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.reading.reader import Source
from diarisk.data.reading.sources import dataset_name, read_source
from diarisk.data.scales import SAME
from diarisk.data.units import known_unit
from diarisk.errors import DiariskError, listing


@dataclass(frozen=True, eq=False)
class Visit:
    """`source` is a file, a dataset's name or a table. `changes` are keys of `data`, from flags or keywords.

    `waive` names the columns whose conditions are not to bind.
    """

    source: str | pd.DataFrame
    changes: Mapping[str, Any] = field(default_factory=dict)
    waive: tuple[str, ...] = ()

    def settings(self) -> DataSettings:
        settings = _settings_of(self.source) if isinstance(self.source, str) else DataSettings(name="cohort")
        given = {key: value for key, value in self.changes.items() if value is not None}
        for units in given.get("units", {}).values():
            for unit in units.split(" to ") if units != SAME else ():
                known_unit(unit)
        given |= {key: getattr(settings, key) | given.get(key, {}) for key in ("rename", "units")}
        if "path" in given and isinstance(self.source, str):
            given["name"] = None  # so that the cohort goes by its own file's name
        given["where"] = [*settings.where, *given.get("where", [])]
        return replace(settings, **given)

    def read(self) -> Site:
        settings = self.settings()
        source = (
            read_source(settings)
            if isinstance(self.source, str)
            else Source(with_clean_names(self.source), [])
        )
        return Site(dataset_name(settings), settings, source)


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    settings: DataSettings
    source: Source


def _settings_of(source: str) -> DataSettings:
    if Path(source).is_file():
        return DataSettings(path=source)
    from diarisk.config.compose import compose, options  # a file is scored without Hydra

    if source not in (datasets := [name for name in options("data") if name != "file"]):
        raise DiariskError(
            f"{source} is neither a file nor a dataset. Check the path. The datasets: {listing(datasets)}."
        )
    return compose([f"data={source}"]).data
