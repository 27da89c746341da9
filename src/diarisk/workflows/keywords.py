"""The keyword arguments of the Python functions, as the settings that the commands make of their flags."""

import dataclasses
import json
import os
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from diarisk.config.overrides import from_command_line, quoted
from diarisk.config.settings import DataSettings
from diarisk.errors import DiariskError, unknown
from diarisk.workflows.jobs import Training
from diarisk.workflows.visiting import Visit

Folder = str | os.PathLike[str] | None


def training_of(
    frame: pd.DataFrame,
    target: str,
    positive: Any,
    name: str,
    out: Folder,
    replace: bool,
    overrides: list[str],
    data: dict[str, Any],
) -> Training:
    _require_frame(frame)
    training = Training.of(["data=file", f"name={quoted(name)}", *from_command_line(overrides)], several=True)
    data |= {"name": name, "target": target} | ({} if positive is None else {"positive": positive})
    settings = training.settings
    settings = dataclasses.replace(
        settings,
        data=_changed(settings.data, data),
        out=path_of(out) or settings.out,
        replace=replace or settings.replace,
    )
    return dataclasses.replace(training, settings=settings)


def visit_of(frame: pd.DataFrame, data: dict[str, Any], waive: Sequence[str]) -> Visit:
    _require_frame(frame)
    settings = _changed(DataSettings(), data)
    return Visit(frame, {key: getattr(settings, key) for key in data}, tuple(as_list(waive)))


def _require_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DiariskError(
            "Give a pandas DataFrame. For a file, use the command, as in `diarisk train data.path=FILE`."
        )


def path_of(out: Folder) -> str | None:
    return os.fspath(out) if out else None


def as_list(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _changed(base: DataSettings, changes: dict[str, Any]) -> DataSettings:
    """Apply and check keyword arguments. A single name stands for a list of one."""
    known = vars(base)
    plain = json.loads(
        json.dumps(changes, default=lambda value: value.tolist() if hasattr(value, "tolist") else list(value))
    )
    for key, value in plain.items():
        if key not in known:
            raise unknown("data setting", key, known)
        if isinstance(value, str) and (isinstance(known[key], list) or key == "subgroups"):
            plain[key] = [value]
    try:
        return TypeAdapter(DataSettings).validate_python(known | plain)
    except ValidationError as error:
        first = error.errors()[0]
        raise DiariskError(
            f"{'.'.join(map(str, first['loc'])) or 'A setting'} is wrong: {first['msg']}"
        ) from error
