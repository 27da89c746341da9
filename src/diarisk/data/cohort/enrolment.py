"""The start of every cohort, for training or for validation: who is eligible, and who is who."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.described import Described
from diarisk.data.cohort.design import few_clusters, read_design, read_weights, uneven_weights
from diarisk.data.cohort.endings import competing_rows, followed_without_outcome, read_outcome
from diarisk.data.cohort.flow import Flow
from diarisk.data.cohort.horizon import at_horizon, doubtful_unit, far_beyond_the_rest, times_left_out
from diarisk.data.cohort.identifiers import Identity, identify
from diarisk.data.cohort.kinds import Kind
from diarisk.data.cohort.reach import diagnosed_just_after, few_reach
from diarisk.data.cohort.roles import describing, kinds_of
from diarisk.data.cohort.times import holds_dates, years_followed
from diarisk.data.cohort.weighted_by import never_predictors
from diarisk.data.conditions import Codes, column_of, rows_meeting
from diarisk.data.eligibility import Eligibility
from diarisk.data.findings import Finding
from diarisk.data.outcome import Outcome
from diarisk.data.sample import Array, Design, Feature, FollowUp, Sample
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError

_EVERYONE = Eligibility()


@dataclass(frozen=True, eq=False)
class Enrolled:
    """The eligible rows that have an outcome.

    `kinds` covers every column but the outcome, a named id and those that weigh the rows. `weight`, `design`,
    `follow_up` and `ever`, which is the outcome whenever it came, cover every row of the source.
    """

    outcome: Outcome
    flow: Flow
    kinds: dict[str, Kind]
    described: Described
    identity: Identity
    weighting: Weighting
    weight: Array
    design: Design | None
    follow_up: FollowUp | None
    ever: Array
    findings: list[Finding]

    def sample(self, values: Array, features: tuple[Feature, ...], groups: Array) -> Sample:
        """Of the rows that the flow has kept."""
        rows = self.flow.positions
        design = self.design and self.design.rows(rows)
        if design and not self.weighting.cluster:  # a patient's rows in a stratum are drawn together
            patient = np.unique(np.column_stack([design.stratum, groups]), axis=0, return_inverse=True)[1]
            design = replace(design, cluster=patient)
        return Sample(
            values,
            self.flow.y,
            groups,
            features,
            self.weight[rows],
            design,
            self.follow_up and self.follow_up.rows(rows),
        )


def enrol(
    table: pd.DataFrame,
    settings: DataSettings,
    weighting: Weighting,
    target: str,
    named_id: str | None,
    codes: Codes,
    outcome: Outcome | None = None,
    eligibility: Eligibility = _EVERYONE,
) -> Enrolled:
    """`codes` has each column's codes for missing. A frozen model brings its `outcome` and `eligibility`."""
    met, eligible = rows_meeting(table, settings, codes)
    for condition, failing in eligibility.failing(table).items():
        met[condition], eligible = met.get(condition, True) & ~failing, eligible & ~failing
        if not eligible.any():
            raise DiariskError(
                f"No rows are left: the model is only for people with {condition}. If that only chose its "
                f"sample, add {shlex.join(['--waive', column_of(condition)])}."
            )
    competing = competing_rows(table, weighting, codes)
    outcome, ever = read_outcome(table, settings, weighting, target, codes, eligible, competing, outcome)

    findings: list[Finding] = []
    ending, follow_up = ever, None
    lacking = {"no outcome": np.isnan(ever)}
    if weighting.horizon:
        judged = eligible & ~np.isnan(ever)
        years = years_followed(table, weighting, codes, judged)
        findings += followed_without_outcome(target, years[eligible], ever[eligible])
        findings += times_left_out(years[judged], ever[judged].astype(int), weighting)
        absurd = far_beyond_the_rest(np.where(judged, years, np.nan))
        follow_up = at_horizon(years, ever, competing, weighting.horizon)
        ending = np.where((years > 0) & ~absurd & ~np.isnan(ever), follow_up.ending, np.nan)
        lacking |= {
            "no time": np.isnan(years),
            "a time of zero or less": years <= 0,
            "an impossible time": absurd,
        }
    flow = Flow(table, ending, met)
    for reason, rows in lacking.items():
        flow.exclude(rows[flow.positions], reason)
    weight = read_weights(table, weighting.weight, codes, np.isin(np.arange(len(table)), flow.positions))
    flow.exclude(weight[flow.positions] == 0, "a weight of zero")
    findings += uneven_weights(weight[flow.positions], weighting)
    if design := read_design(table, weighting, codes, np.isin(np.arange(len(table)), flow.positions)):
        findings += few_clusters(design.rows(flow.positions))
    if follow_up:
        if not holds_dates(table, weighting) and table[weighting.time[0]].dtype.kind != "m":
            findings += doubtful_unit(years[flow.positions], weighting)
        findings += few_reach(follow_up.rows(flow.positions), years[flow.positions], weighting)
        findings += diagnosed_just_after(years[flow.positions], ever[flow.positions], follow_up.horizon)

    kinds = kinds_of(flow.table, {target, named_id or target, *never_predictors(weighting, table.columns)})
    described = Described.of(flow.table[describing(kinds) or list(kinds) or [target]])
    identity = identify(flow.table, kinds, described, flow.y, named_id)
    kinds |= dict.fromkeys(identity.identifiers, Kind.IDENTIFIER)
    return Enrolled(
        outcome, flow, kinds, described, identity, weighting, weight, design, follow_up, ever, findings
    )
