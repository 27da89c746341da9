"""The start of every cohort, for training or for validation: who is eligible, and who is who."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.cohort.conditions import rows_meeting
from diarisk.data.cohort.described import Described
from diarisk.data.cohort.flow import Flow
from diarisk.data.cohort.identifiers import Identity, identify
from diarisk.data.cohort.kinds import Kind
from diarisk.data.cohort.roles import describing, kinds_of
from diarisk.data.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Enrolled:
    """The eligible rows that have an outcome. `kinds` covers every column but the outcome and a named id."""

    outcome: Outcome
    flow: Flow
    kinds: dict[str, Kind]
    described: Described
    identity: Identity


def enrol(
    table: pd.DataFrame,
    settings: DataSettings,
    target: str,
    named_id: str | None,
    codes: Mapping[str, tuple[str, ...]],
    outcome: Outcome | None = None,
) -> Enrolled:
    """`codes` has each column's codes for missing. Without an `outcome`, the settings say how to read it."""
    met, eligible = rows_meeting(table, settings.where, codes)
    outcome = outcome or Outcome.of(
        table[target][eligible], settings.positive, settings.outcome, codes.get(target, ()), settings.negative
    )
    flow = Flow(table, outcome.read(table[target], eligible), met)
    kinds = kinds_of(flow.table, {target, named_id or target})
    described = Described.of(flow.table[describing(kinds) or list(kinds) or [target]])
    identity = identify(flow.table, kinds, described, flow.y, named_id)
    return Enrolled(
        outcome, flow, kinds | dict.fromkeys(identity.identifiers, Kind.IDENTIFIER), described, identity
    )
