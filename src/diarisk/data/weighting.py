"""The columns that give rows their weights: a cohort's follow-up, and a survey's design."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weighting:
    """The settings of these names, with each column as the table spells it. A model remembers them.

    `time` is a duration, or a start and an end. `horizon` is in years.
    """

    time: tuple[str, ...] = ()
    time_unit: str | None = None
    horizon: float | None = None
    competing: tuple[str, ...] = ()
    weight: str | None = None
    cluster: str | None = None
    strata: str | None = None

    @property
    def unit(self) -> str:
        return self.time_unit or "years"

    @property
    def is_survey(self) -> bool:
        return bool(self.weight or self.cluster or self.strata)


def in_years(years: float) -> str:
    return f"{years:g} year{'s' * (years != 1)}"


def within(horizon: float | None) -> str:
    """What follows the word diabetes: ` within 5 years`, or nothing."""
    return f" within {in_years(horizon)}" if horizon else ""
