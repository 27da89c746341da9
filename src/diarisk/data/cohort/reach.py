"""Whether a follow-up can speak for its horizon: for everyone, and for each group of patients."""

from collections.abc import Iterator

import numpy as np

from diarisk.data.findings import Finding
from diarisk.data.sample import Array, Ending, Feature, FollowUp, Sample
from diarisk.data.weighting import Weighting, in_years
from diarisk.errors import counted

_FEWEST_FOLLOWED = 10
# Those followed to the horizon, as a share of themselves and of those who left.
_FEW, _TOO_FEW = 0.15, 0.02
_MOST_CODES = 30
_SOON_AFTER = 1.1  # times the horizon


def few_reach(follow_up: FollowUp, years: Array, weighting: Weighting) -> Iterator[Finding]:
    """`years` are the rows' whole times, which do not stop at the horizon."""
    followed, left = np.sum(follow_up.ending == Ending.FOLLOWED), follow_up.left.sum()
    if (share := followed / max(1, followed + left)) >= _FEW and (followed >= _FEWEST_FOLLOWED or not left):
        return
    message = (
        f"{followed:,} of {counted(len(years), 'row')} were followed for {in_years(follow_up.horizon)}, and "
        f"stand for the {left:,} who left sooner. A quarter were followed for "
        f"{np.quantile(years, 0.75):.2g} years or more."
    )
    code = "horizon-out-of-reach" if followed < _FEWEST_FOLLOWED or share < _TOO_FEW else "few-reach-horizon"
    yield Finding(
        code, weighting.time, message, f"Lower data.horizon, and check data.time_unit ({weighting.unit})."
    )


def groups_out_of_reach(sample: Sample) -> Iterator[Finding]:
    """Only people like those who left can stand for them, and a site that opened late has none."""
    if not (follow_up := sample.follow_up):
        return
    counted_rows = np.isin(follow_up.ending, (Ending.FOLLOWED, Ending.LEFT))
    followed = follow_up.ending == Ending.FOLLOWED
    overall = followed.sum() / max(1, int(counted_rows.sum()))
    for feature, values in zip(sample.features, sample.values.T, strict=True):
        codes, names = _groups(feature, values)
        sizes, reached = np.bincount(codes, counted_rows), np.bincount(codes, followed)
        shares = np.where(overall * sizes >= _FEWEST_FOLLOWED, reached / np.maximum(sizes, 1), 1)
        if shares[worst := shares.argmin()] < overall / 5:
            rows = codes == worst
            message = (
                f"Where {feature.name} is {names[worst]}, {reached[worst]:,.0f} of "
                f"{counted(rows.sum(), 'row')} were followed for {in_years(follow_up.horizon)}, too few to "
                "stand for those like them who left sooner. A quarter were followed for "
                f"{np.quantile(follow_up.years[rows], 0.75):.2g} years or more."
            )
            remedy = (
                f"Lower data.horizon, or leave those rows out with data.sample. If {feature.name} has no "
                "bearing on risk, make it neither a predictor nor one of data.subgroups."
            )
            code = "horizon-out-of-reach" if shares[worst] < _TOO_FEW else "few-reach-horizon"
            yield Finding(code, (feature.name,), message, remedy)


def _groups(feature: Feature, values: Array) -> tuple[Array, list[str]]:
    """Each row's level, value or tenth, and their names. Missing is the last."""
    known = values[~np.isnan(values)]
    if len(starts := np.unique(known)) <= _MOST_CODES or feature.levels:
        names = [feature.levels[int(start)] if feature.levels else f"{start:g}" for start in starts]
    else:
        starts = np.unique(np.quantile(known, np.arange(10) / 10, method="lower"))
        names = [
            f"{start:g} to {end:g}" for start, end in zip(starts, [*starts[1:], known.max()], strict=True)
        ]
    codes = np.where(np.isnan(values), len(starts), np.searchsorted(starts, values, "right") - 1)
    return codes, [*names, "missing"]


def diagnosed_just_after(years: Array, ever: Array, horizon: float) -> Iterator[Finding]:
    """A visit that is due at the horizon falls after it for many, and their diagnoses with it."""
    times = years[ever == 1]
    by, after = np.sum(times <= horizon), np.sum((times > horizon) & (times <= _SOON_AFTER * horizon))
    if after >= max(10, int(by) / 4):
        message = (
            f"{after:,} diagnoses came just after {in_years(horizon)}, against {by:,} by then. If a visit "
            "found them, most began before the horizon, and the risks are too low."
        )
        remedy = f"Set data.horizon after that visit, such as {_SOON_AFTER * horizon:.2g}."
        yield Finding("diagnosed-just-after", (), message, remedy)
