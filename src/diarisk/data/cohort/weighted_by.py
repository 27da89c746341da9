"""Finding the columns of a `Weighting` in a table: from the settings, or from what a model remembers."""

from collections.abc import Collection
from dataclasses import replace

from diarisk.config.settings import DataSettings
from diarisk.data.conditions import column_of, conditions_in, is_condition
from diarisk.data.findings import Finding
from diarisk.data.names import find, find_all, spelling
from diarisk.data.outcome import listed
from diarisk.data.weighting import Weighting, in_years
from diarisk.errors import DiariskError, listing

_SURVEY = ("weight", "cluster", "strata")


def weighting_of(settings: DataSettings, columns: Collection[str]) -> Weighting:
    time = find_all(_names(settings.time), columns, "data.time")
    competing = conditions_in(list(filter(None, settings.competing)), columns)
    if not time and (settings.horizon or competing or settings.time_unit):
        key = "horizon" if settings.horizon else "competing" if competing else "time_unit"
        raise DiariskError(
            f"data.{key} needs a time: data.time=COLUMN for the length of follow-up, or "
            "data.time=[START,END]."
        )
    if time and not settings.horizon:
        raise DiariskError("data.time needs a horizon, in years. For five-year risks, add data.horizon=5.")
    if len(time) > 2 or len(set(time)) < len(time):
        raise DiariskError(f"data.time takes a duration, or a start and an end, not {listing(time)}.")
    if time and settings.prevalence:
        raise DiariskError(
            "A prevalence cannot be set for a follow-up, whose incidence comes from its times. If cases "
            "were oversampled, give the sampling weights in data.weight."
        )
    for text in competing:
        if not is_condition(text):
            raise DiariskError(f"data.competing takes conditions. Write it like data.competing=[{text}=1].")
    survey = [
        find(name, columns, f"data.{key}") if (name := getattr(settings, key)) else None for key in _SURVEY
    ]
    return Weighting(tuple(time), settings.time_unit, settings.horizon, tuple(competing), *survey)


def _names(time: object) -> list[str]:
    return [str(name) for name in listed(time) if name not in (None, "")]


def competing_columns(weighting: Weighting, columns: Collection[str]) -> list[str]:
    return [find(column_of(condition), columns, "data.competing") for condition in weighting.competing]


def never_predictors(weighting: Weighting, columns: Collection[str]) -> set[str]:
    """All its columns but a start, which is known at baseline and may be an age."""
    survey = (getattr(weighting, key) for key in _SURVEY)
    return {*weighting.time[-1:], *competing_columns(weighting, columns), *filter(None, survey)}


def as_remembered(
    settings: DataSettings, model: Weighting, columns: Collection[str]
) -> tuple[DataSettings, list[Finding]]:
    """Another cohort's settings, with the model's horizon, and its columns wherever they name none.

    An empty name says that the cohort has no such column. A model without a horizon takes the cohort's.
    """
    present, absent = set(map(spelling, columns)), []
    if model.horizon and not _names(settings.time):
        if not set(map(spelling, model.time)) <= present:
            raise DiariskError(
                f"The model gives risks at {in_years(model.horizon)}, but this cohort has no "
                f"{listing(model.time)}. Name its length of follow-up with --time and --time-unit."
            )
        settings = replace(settings, time=list(model.time), time_unit=settings.time_unit or model.time_unit)
    if _names(settings.time) and not (model.horizon or settings.horizon):
        raise DiariskError("The model was trained without data.time, so it has no horizon to judge it at.")
    if model.competing and not settings.competing:
        lacking = [name for name in map(column_of, model.competing) if spelling(name) not in present]
        absent += [
            ("competing", name, "The dead count as having left, which overstates the incidence")
            for name in lacking[:1]
        ]
        settings = replace(settings, competing=[] if lacking else list(model.competing))
    for key in _SURVEY:
        if (name := getattr(model, key)) and getattr(settings, key) is None:
            if spelling(name) in present:
                settings = replace(settings, **{key: name})
            else:
                absent.append((key, name, "The figures do not allow for it"))
    findings = [
        Finding(
            "weighting-not-found",
            (name,),
            f"The model was trained with {name} as data.{key}, and this cohort has no such column. {effect}.",
            f"Name it with --{key}, or give --{key} '' if there is none.",
        )
        for key, name, effect in absent
    ]
    return replace(settings, horizon=model.horizon or settings.horizon), findings
