"""`diarisk.train`."""

from __future__ import annotations  # so that inspect.signature needs no deferred import

import dataclasses
import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from diarisk.config.compose import compose
from diarisk.config.overrides import from_command_line, quoted
from diarisk.config.settings import DataSettings
from diarisk.errors import DiariskError, unknown
from diarisk.tracking.environment import our_mlflow_settings

if TYPE_CHECKING:
    from diarisk.workflows.study import Study


def train(
    frame: pd.DataFrame,
    target: str,
    positive: Any = None,
    *,
    name: str = "cohort",
    model: str | None = None,
    out: str | os.PathLike[str] | None = None,
    replace: bool = False,
    overrides: Sequence[str] = (),
    **data: Any,
) -> Study:
    """Run the same study as `diarisk train`, in the workspace of the working directory.

    Parameters
    ----------
    frame : DataFrame
    target : str
        The outcome column.
    positive : value or list, optional
        The value that means disease. 0/1, false/true and no/yes need no telling. If more than one other
        value is left, list them in ``negative=``.
    name : str
        The name to register the model under.
    model : str, optional
        An option of the `model` group. The default is the ensemble.
    out : path, optional
        Where to write the report and `results.json`.
    replace : bool
        Whether `out` may hold the results of another model, or other files with the same names.
    overrides : list of str
        Any others, as on the command line: ``["validation.repeats=3"]``.
    **data
        Any key of `data`, such as ``id="patient"`` or ``zero_is_missing=["bmi"]``.
    """
    from diarisk.workflows.train import train as run

    if not isinstance(frame, pd.DataFrame):
        raise DiariskError("Give a pandas DataFrame. For a file, use `diarisk train data.path=FILE`.")
    given = ["data=file", f"name={quoted(name)}", *([f"model={model}"] if model else [])]
    settings = compose([*given, *from_command_line([overrides] if isinstance(overrides, str) else overrides)])
    data |= {"name": name, "target": target} | ({} if positive is None else {"positive": positive})
    settings = dataclasses.replace(
        settings,
        data=_changed(settings.data, data),
        out=os.fspath(out) if out else settings.out,
        replace=replace or settings.replace,
    )
    with our_mlflow_settings():
        return run(settings, frame)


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
