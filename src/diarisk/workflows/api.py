"""A function for each verb. Each takes the same path as its command."""

from __future__ import annotations  # so that inspect.signature needs no deferred import

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from diarisk.errors import DiariskError, listing
from diarisk.files import finite
from diarisk.tracking.environment import our_mlflow_settings
from diarisk.tracking.loading import Model
from diarisk.workflows.keywords import Folder, as_list, path_of, training_of, visit_of

if TYPE_CHECKING:
    from diarisk.workflows.study import Study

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

    training = training_of(
        frame,
        target,
        positive,
        name,
        out,
        replace,
        [*[f"model={model}"] * bool(model), *as_list(overrides)],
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

    settings = training_of(frame, target, positive, name, out, replace, as_list(overrides), data).settings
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
        return _results(validate(model, visit_of(frame, data, waive), path_of(out), replace).results)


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
            return _results(rankings_json(compare_models(names, path_of(out), replace)))
        return _results(compare_on(names, visit_of(on, data, waive), path_of(out), replace).results)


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
        None if frame is None else visit_of(frame, data, waive),
        Request(method, threshold, sensitivity, name),
    )
    with our_mlflow_settings():
        return _results(update(model, visit, request, path_of(out), replace, tuple(as_list(waive))).results)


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
        return _results(monitor(model, visit_of(frame, data, waive), date, path_of(out), replace).results)


def _results(results: Results) -> Results:
    """As they would be read back from `results.json`."""
    return dict(json.loads(json.dumps(finite(results))))
