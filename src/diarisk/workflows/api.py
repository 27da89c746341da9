"""A function for each verb. Each takes the same path as its command."""

from __future__ import annotations  # so that inspect.signature needs no deferred import

import dataclasses
import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from diarisk.config.overrides import from_command_line, quoted
from diarisk.config.settings import DataSettings
from diarisk.errors import DiariskError, listing, unknown
from diarisk.files import finite
from diarisk.tracking.environment import our_mlflow_settings
from diarisk.tracking.loading import Model
from diarisk.workflows.jobs import Training
from diarisk.workflows.visiting import Visit

if TYPE_CHECKING:
    from diarisk.workflows.study import Study

Folder = str | os.PathLike[str] | None
Results = dict[str, Any]


def train(
    frame: pd.DataFrame,
    target: str,
    positive: Any = None,
    *,
    name: str = "cohort",
    model: str | None = None,
    out: Folder = None,
    replace: bool = False,
    overrides: Sequence[str] = (),
    **data: Any,
) -> Study:
    """Run the same study or sweep as `diarisk train`, in the workspace of the working directory.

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
    from diarisk.workflows.study import Study
    from diarisk.workflows.sweep import Sweep

    training = _training(
        frame,
        target,
        positive,
        name,
        out,
        replace,
        [*[f"model={model}"] * bool(model), *_listed(overrides)],
        data,
    )
    if training.plan and training.plan.varied and not training.is_sweep:
        raise DiariskError(
            "These overrides make a grid. Call diarisk.train for each value, or use `diarisk train -m`."
        )
    with our_mlflow_settings():
        done = training.run(frame)
    if isinstance(done, Sweep):
        if done.study is None:
            raise DiariskError(
                f"This sweep has finished, and registered {done.winner}. Raise sweep.trials to go on."
                if done.winner
                else "Trials are still running elsewhere. The last machine to finish registers the winner."
            )
        done = done.study
    assert isinstance(done, Study)
    return done


def audit(
    frame: pd.DataFrame,
    target: str,
    positive: Any = None,
    *,
    name: str = "cohort",
    out: Folder = None,
    replace: bool = False,
    overrides: Sequence[str] = (),
    **data: Any,
) -> Results:
    """Look for leaks and faults, and return what `results.json` holds. The parameters are those of `train`.

    A finding that would stop a study raises nothing here: its `severity` is "stop".
    """
    from diarisk.workflows.audit import run_audit

    settings = _training(frame, target, positive, name, out, replace, _listed(overrides), data).settings
    return _results(run_audit(settings, frame)[0].as_json())


def validate(
    model: Model,
    frame: pd.DataFrame,
    *,
    out: Folder = None,
    replace: bool = False,
    waive: Sequence[str] = (),
    **data: Any,
) -> Results:
    """Judge a frozen model on another cohort, and return what `results.json` holds.

    Parameters
    ----------
    model : str or path
        As for `diarisk.load`, or a model that it returned.
    frame : DataFrame
    out : path, optional
        Where to write the report and `results.json`.
    replace : bool
        Whether `out` may hold another command's results.
    waive : list of str
        Columns whose conditions in the model's `data.where` only chose its sample.
    **data
        Any key of `data`, such as ``rename={"glucose": "FPG"}`` or ``units={"glucose": "mmol/L"}``.
        ``name`` names the cohort.
    """
    from diarisk.workflows.validate import validate

    with our_mlflow_settings():
        return _results(validate(model, _visit(frame, data, waive), _path(out), replace).results)


def compare(
    *models: Model | Sequence[Model],
    on: pd.DataFrame | None = None,
    out: Folder = None,
    replace: bool = False,
    waive: Sequence[str] = (),
    **data: Any,
) -> Results:
    """Set models side by side: `on` another cohort, or else in their own validations.

    With `on`, the first model is the reference, and the other parameters are those of `validate`.
    """
    from diarisk.workflows.compare import compare_models, rankings_json
    from diarisk.workflows.compare_on import compare_on

    names = [
        one
        for some in models
        for one in (some if isinstance(some, Sequence) and not isinstance(some, str) else [some])
    ]
    if not names or (on is None and data):
        raise DiariskError(
            f"{listing(data)} needs a cohort, as on=." if names else "Name the models to compare."
        )
    with our_mlflow_settings():
        if on is None:
            return _results(rankings_json(compare_models(names, _path(out), replace)))
        return _results(compare_on(names, _visit(on, data, waive), _path(out), replace).results)


def update(
    model: Model,
    frame: pd.DataFrame | None = None,
    *,
    name: str | None = None,
    method: str = "auto",
    threshold: float | None = None,
    sensitivity: float | None = None,
    out: Folder = None,
    replace: bool = False,
    waive: Sequence[str] = (),
    **data: Any,
) -> Results:
    """Recalibrate a model on a cohort and register the result, whose label is under "model".

    Parameters
    ----------
    name : str, optional
        To register it under. The default is the model's own.
    method : {"auto", "none", "intercept", "slope"}
    threshold : float, optional
        The risk, from 0 to 1, at which to flag. It alone needs no `frame`.
    sensitivity : float, optional
        The share of cases to find instead.

    The other parameters are those of `validate`.
    """
    from diarisk.workflows.update import update
    from diarisk.workflows.updating import Request

    visit, request = (
        None if frame is None else _visit(frame, data, waive),
        Request(method, threshold, sensitivity, name),
    )
    with our_mlflow_settings():
        return _results(update(model, visit, request, _path(out), replace, tuple(_listed(waive))).results)


def monitor(
    model: Model,
    frame: pd.DataFrame,
    *,
    date: str | None = None,
    out: Folder = None,
    replace: bool = False,
    waive: Sequence[str] = (),
    **data: Any,
) -> Results:
    """Check a batch of patients, or each period of the column `date`. Any alarms are under "alarms".

    The other parameters are those of `validate`.
    """
    from diarisk.workflows.monitor import monitor

    with our_mlflow_settings():
        return _results(monitor(model, _visit(frame, data, waive), date, _path(out), replace).results)


def _training(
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
        out=_path(out) or settings.out,
        replace=replace or settings.replace,
    )
    return dataclasses.replace(training, settings=settings)


def _visit(frame: pd.DataFrame, data: dict[str, Any], waive: Sequence[str]) -> Visit:
    _require_frame(frame)
    settings = _changed(DataSettings(), data)
    return Visit(frame, {key: getattr(settings, key) for key in data}, tuple(_listed(waive)))


def _require_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DiariskError(
            "Give a pandas DataFrame. For a file, use the command, as in `diarisk train data.path=FILE`."
        )


def _path(out: Folder) -> str | None:
    return os.fspath(out) if out else None


def _listed(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _results(results: Results) -> Results:
    """As they would be read back from `results.json`."""
    return dict(json.loads(json.dumps(finite(results))))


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
