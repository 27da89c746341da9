"""Whether a batch of patients is like those that a model was made on, and what a change does to its risks.

An alarm needs a change that is both large and beyond chance. Size alone would raise alarms in small
batches, and chance alone in large ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from scipy.stats import hypergeom, rankdata

from diarisk.config.standalone import GateSettings
from diarisk.data.cohort.identifiers import id_codes
from diarisk.data.column import QUANTILE_LEVELS, Column
from diarisk.data.sample import Array
from diarisk.data.scales import other_scale
from diarisk.data.schema import read_columns
from diarisk.data.weights import effective_rows
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.metrics import TITLES
from diarisk.evaluation.shift import level_shifts
from diarisk.evaluation.usual import usual_for
from diarisk.scoring.card import Card, Usual
from diarisk.scoring.flag import is_flagged
from diarisk.scoring.predictor import Predictor

_FALSE_ALARMS = 0.02  # the chance of any in a run, which all its tests share
_TESTS_PER_PREDICTOR, _TESTS_OF_RISKS = 5, 4
# The least changes that matter.
_SHIFT = 0.25  # in standard deviations, or as Cohen's h
_SHARE = 0.1
_SHAPE = 0.15  # the largest gap between two cumulative distributions
_UNREADABLE, _REFUSED = 0.02, 0.05
_RISK_RATIO = 1.2
_AUROC_MARGIN = 0.02
_PROBED_ROWS = 1000


@dataclass(frozen=True)
class Effect:
    """The batch as it is, minus the batch with one predictor as in training. `typical` is for one patient."""

    mean_risk: float
    flagged: float
    typical: float

    def __str__(self) -> str:
        return (
            f"It moves the mean risk by {100 * self.mean_risk:+.1f} points, the share flagged by "
            f"{100 * self.flagged:+.1f}, and one patient's risk by {100 * self.typical:.1f} on average."
        )


@dataclass(frozen=True)
class Alarm:
    """`predictor` is empty if the alarm is about the risks themselves."""

    kind: str
    predictor: str
    message: str
    effect: Effect | None = None

    def __str__(self) -> str:
        return f"{self.message} {self.effect or ''}".rstrip()


@dataclass(frozen=True)
class _Counts:
    """The patients that each side is worth, and the p below which a change is beyond chance."""

    before: float
    now: float
    level: float

    def of_share(self, now: float, before: float = 1.0) -> _Counts:
        return _Counts(self.before * before, self.now * now, self.level)

    @property
    def effective(self) -> float:
        return 1 / (1 / max(self.before, 1) + 1 / max(self.now, 1))

    def shares_differ(self, before: float, now: float, level: float = 1.0) -> bool:
        """By Fisher's exact test. `level` is this test's part of the whole."""
        earlier, later = round(self.before), max(round(self.now), 1)
        hits = round(now * later)
        chance = hypergeom(earlier + later, round(before * earlier) + hits, later)
        return bool(2 * min(chance.cdf(hits), chance.sf(hits - 1)) < level * self.level)

    def means_differ(self, gap: float, sd: float) -> bool:
        return bool(2 * ndtr(-abs(gap) * np.sqrt(self.effective) / max(sd, 1e-12)) < self.level)


def alarms(
    predictor: Predictor, table: pd.DataFrame, risk: Array, batches: int = 1, ids: Array | None = None
) -> list[Alarm]:
    """For a table in the model's terms, which is one of so many `batches`. Rows with one id count as one.

    `risk` is NaN for a row that was refused.
    """
    schema, usual = predictor.schema, usual_for(predictor.card)
    level = _FALSE_ALARMS / batches / (_TESTS_PER_PREDICTOR * len(schema.columns) + _TESTS_OF_RISKS)
    patient = np.full(len(table), -1) if ids is None else id_codes(ids)
    visits = np.concatenate([np.bincount(patient[patient >= 0]), np.ones(np.sum(patient < 0))])
    counts, eligible = _Counts(usual.patients, effective_rows(visits), level), schema.eligibility.met(table)
    raised, failing, before = [], 1 - float(eligible.mean()), usual.ineligible
    if before is not None and failing - before >= _SHARE and counts.shares_differ(before, failing):
        raised.append(
            Alarm("ineligible", "", f"{failing:.0%} of rows are not eligible, against {before:.0%} before.")
        )
    if not eligible.any():
        return raised
    table, counts = table[eligible], counts.of_share(1 - failing)
    values = read_columns(schema.columns, table)
    for j, column in enumerate(schema.columns):
        if changes := list(_changes(column, values[:, j], counts)):
            effect = _effect(predictor, values, j)
            raised += [Alarm(kind, column.name, message, effect) for kind, message in changes]
    return [*raised, *_of_risks(risk[eligible], predictor.threshold, usual, counts)]


def _changes(column: Column, values: Array, counts: _Counts) -> Iterator[tuple[str, str]]:
    name, missing, unreadable = column.name, float(np.isnan(values).mean()), float(np.isinf(values).mean())
    if abs(missing - column.missing_share) >= _SHARE and counts.shares_differ(column.missing_share, missing):
        yield (
            "gaps",
            f"{name} is missing in {missing:.0%} of rows, against {column.missing_share:.0%} before.",
        )
    if unreadable >= _UNREADABLE and counts.shares_differ(0, unreadable):
        kind, what = (
            ("new-category", "a new category") if column.levels else ("unreadable", "no plain number")
        )
        yield kind, f"{name} is {what} in {unreadable:.0%} of rows, which get no risk."
    known = values[np.isfinite(values)]
    counts = counts.of_share(len(known) / len(values), 1 - column.missing_share)
    comparable = len(known) and counts.before >= 1 and not column.is_date
    if comparable and (change := (_of_category if column.levels else _of_measurement)(column, known, counts)):
        yield change


def _of_category(column: Column, codes: Array, counts: _Counts) -> tuple[str, str] | None:
    shares, signed = level_shifts(column, codes)
    moves = np.abs(signed)
    for k in np.argsort(-moves):
        if moves[k] >= _SHIFT and counts.shares_differ(column.shares[k], shares[k], 1 / len(shares)):
            return "shift", (
                f"{column.name} is {column.levels[k]} in {shares[k]:.0%} of rows, "
                f"against {column.shares[k]:.0%} before."
            )
    return None


def _of_measurement(column: Column, values: Array, counts: _Counts) -> tuple[str, str] | None:
    """The most telling of the changes, as one fault would show in several."""
    name, quantiles, ordered = column.name, np.array(column.quantiles), np.sort(values)
    if scale := other_scale(column, pd.Series(values)):
        return "unit", scale.message
    distinct, times = np.unique(values, return_counts=True)
    heap, share = distinct[times.argmax()], times.max() / len(values)
    at_most = min(1.0, QUANTILE_LEVELS[0] * (np.isclose(quantiles, heap).sum() + 1))
    if share - at_most >= _SHARE and counts.shares_differ(at_most, share):
        return "heap", f"{name} is {heap:g} in {share:.0%} of rows, against at most {at_most:.0%} before."
    held = values.clip(column.plausible[0], column.plausible[1])
    gap = float(held.mean()) - column.mean
    if (
        column.sd
        and abs(gap) >= _SHIFT * column.sd
        and counts.means_differ(gap, max(column.sd, float(held.std())))
    ):
        return "shift", (
            f"The mean of {name} is {held.mean():.4g}, against {column.mean:.4g} before "
            f"({gap / column.sd:+.2f} standard deviations)."
        )
    # Ties at a quantile leave the share below it known only within bounds.
    upto, below = (np.searchsorted(ordered, quantiles + edge) / len(values) for edge in (1e-6, -1e-6))
    distance = max((QUANTILE_LEVELS - upto).max(), (below - QUANTILE_LEVELS).max())
    if distance >= _SHAPE and 2 * np.exp(-2 * counts.effective * distance**2) < counts.level:
        low, high = np.quantile(values, [0.25, 0.75])
        before = column.at_shares(np.array([0.25, 0.75]))
        return "shape", (
            f"The middle half of {name} runs from {low:.4g} to {high:.4g}, "
            f"against {before[0]:.4g} to {before[1]:.4g} before."
        )
    return None


def _of_risks(risk: Array, threshold: float, usual: Usual, counts: _Counts) -> Iterator[Alarm]:
    if (refused := float(np.isnan(risk).mean())) >= _REFUSED and counts.shares_differ(0, refused):
        yield Alarm("refused", "", f"{refused:.0%} of rows get no risk.")
    if len(risk := risk[~np.isnan(risk)]) < 2:
        return
    counts, mean, flagged = (
        counts.of_share(1 - refused),
        float(risk.mean()),
        float(is_flagged(risk, threshold).mean()),
    )
    # A few risks may all be alike by chance, so the spread is at least that of a skewed risk.
    spread = max(float(risk.std()), min(usual.mean_risk, 1 - usual.mean_risk))
    large = abs(np.log(mean / usual.mean_risk)) >= np.log(_RISK_RATIO)
    if large and counts.means_differ(mean - usual.mean_risk, spread):
        yield Alarm("mean-risk", "", f"The mean risk is {mean:.1%}, against {usual.mean_risk:.1%} before.")
    if abs(flagged - usual.flagged) >= _SHARE and counts.shares_differ(usual.flagged, flagged):
        yield Alarm("flagged", "", f"{flagged:.0%} are flagged, against {usual.flagged:.0%} before.")


def performance_alarms(metrics: Metrics, card: Card, gate: GateSettings) -> Iterator[Alarm]:
    """A figure whose whole interval lies outside the gate's range, or below the validated one's."""
    for name in ("observed_over_expected", "calibration_slope"):
        (low, high), figure = getattr(gate, name), metrics[name]
        if figure.high < low or figure.low > high:
            yield Alarm("calibration", "", f"{TITLES[name]} is {figure:.2f}, outside {low:g} to {high:g}.")
    auroc, validated = metrics["auroc"], card.metrics["auroc"]
    if auroc.high < validated.low - _AUROC_MARGIN:
        yield Alarm("discrimination", "", f"The AUROC is {auroc:.2f}, against {validated:.2f} before.")


def _effect(predictor: Predictor, values: Array, j: int) -> Effect | None:
    """Each value goes to the same rank in training. A gap too many gets a training value at random."""
    schema, rng = predictor.schema, np.random.default_rng(0)
    given = np.where(np.isinf(some := values[rng.permutation(len(values))[:_PROBED_ROWS]]), np.nan, some)
    given = given[~np.isnan(given[:, np.isin(schema.names, schema.required)]).any(axis=1)]
    if not len(given):
        return None
    column, restored, gaps = schema.columns[j], given.copy(), np.isnan(given[:, j])
    shares = rng.random(len(given))
    shares[~gaps] = (rankdata(given[~gaps, j], "ordinal") - 0.5) / max(1, int((~gaps).sum()))
    restored[:, j] = column.at_shares(shares)
    if column.name not in schema.required:
        restored[np.argsort(~gaps, kind="stable")[: round(column.missing_share * len(given))], j] = np.nan
    now, then = (expit(predictor.model.log_odds(rows)) for rows in (given, restored))
    flagged = is_flagged(now, predictor.threshold).mean() - is_flagged(then, predictor.threshold).mean()
    return Effect(float((now - then).mean()), float(flagged), float(np.abs(now - then).mean()))
