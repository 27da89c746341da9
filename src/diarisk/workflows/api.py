"""`diarisk.train` and `diarisk.load`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from diarisk.config.compose import compose
from diarisk.config.overrides import from_command_line, quoted
from diarisk.config.settings import data_settings
from diarisk.errors import DiariskError
from diarisk.predictor import Predictor
from diarisk.tracking import registry

if TYPE_CHECKING:
    from diarisk.workflows.train import Study


def load(model: str | os.PathLike[str]) -> Predictor:
    """Open `pima` (its champion), `pima@challenger`, `pima/3`, or the folder of a downloaded model."""
    return registry.load(os.fspath(model))


def train(
    frame: pd.DataFrame,
    target: str,
    positive: Any = None,
    *,
    name: str = "cohort",
    model: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    **data: Any,
) -> "Study":
    """Run the same study as `diarisk train`, in the workspace of the working directory.

    Parameters
    ----------
    frame : DataFrame
    target : str
        The outcome column.
    positive : value or list, optional
        The value that means disease. 0/1, false/true and no/yes need no telling.
    name : str
        The name to register the model under.
    model : str, optional
        An option of the `model` group. The default is the ensemble.
    out : path, optional
        Where to write the report and `results.json`.
    overrides : list of str
        Any others, as on the command line: ``["validation.repeats=3"]``.
    **data
        Any key of `data`, such as ``id="patient"`` or ``zero_is_missing=["bmi"]``.
    """
    from diarisk.workflows.train import train as run

    if not isinstance(frame, pd.DataFrame):
        raise DiariskError("Give a pandas DataFrame. For a file, use `diarisk train data.path=FILE`.")
    given = ["data=file", f"name={quoted(name)}", *([f"model={model}"] if model else [])]
    settings = compose([*given, *from_command_line(overrides)])
    data |= {"name": name, "target": target} | ({} if positive is None else {"positive": positive})
    settings = replace(
        settings, data=data_settings(settings.data, data), out=os.fspath(out) if out else settings.out
    )
    return run(settings, frame)
