"""One measurement that stands in two columns, as it does in two units."""

from collections.abc import Iterator

import numpy as np

from diarisk.data.cohort.links import linked
from diarisk.data.cohort.ranks import Ranks
from diarisk.data.findings import Finding
from diarisk.data.names import list_setting
from diarisk.data.sample import Sample
from diarisk.errors import listing

_SAME = 0.99  # rank correlation; rounding in each unit keeps it under 1
_FEWEST_ROWS = 30
_MOST_FINDINGS = 20


def twin_columns(sample: Sample, dropped: list[str]) -> Iterator[Finding]:
    """`dropped` is `data.drop` so far."""
    ranks = Ranks.of(sample.values[:: 1 + len(sample) // 3000])
    measured = np.flatnonzero(~sample.categorical & (np.fmax.reduce(ranks.tied) < 0.9))
    centred = ranks.middle[:, measured].astype(float) - 0.5
    present, centred = (~np.isnan(centred)).astype(float), np.nan_to_num(centred)
    # Each pair of columns is compared on the rows that have both.
    rows, sums, squares = present.T @ present, centred.T @ present, (centred**2).T @ present
    spread = rows * squares - sums**2
    covariance = rows * (centred.T @ centred) - sums * sums.T
    same = (
        (rows >= _FEWEST_ROWS) & (covariance**2 > _SAME**2 * spread * spread.T) & (spread * spread.T > 1e-9)
    )
    sets = linked(len(measured), [np.argwhere(same)])
    for twins in np.flatnonzero(np.bincount(sets) > 1)[:_MOST_FINDINGS]:
        names = [sample.names[j] for j in measured[sets == twins]]
        message = (
            f"{listing(names)} rise and fall together, as one measurement does in two units. Its "
            "importance is split between them."
        )
        remedy = f"Keep one, as with {list_setting('data.drop', [*dropped, *names[1:]])}."
        yield Finding("same-measurement", tuple(names), message, remedy)
