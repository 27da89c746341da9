"""The AUROC among patients of one site, which gives no credit for telling sites apart."""

import numpy as np

from diarisk.estimate import Estimate
from diarisk.evaluation.bootstrap import Draws, bootstrap
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import Labels


def auroc_within(candidates: list[Predictions], sites: Labels, resamples: int, seed: int) -> Estimate:
    """The share of pairs of a case and another patient, from the same site, that are ranked rightly."""
    codes = sites.codes[candidates[0].row]
    parts = {str(code): [scored.where(codes == code) for scored in candidates] for code in np.unique(codes)}
    pairs = {site: np.prod(np.bincount(some[0].y, some[0].weight, 2)) for site, some in parts.items()}
    if not (mixed := {site: some for site, some in parts.items() if pairs[site]}):
        return Estimate(np.nan, np.nan, np.nan)
    by_site = bootstrap(mixed, resamples, seed)
    # The value comes first, then the resamples. A resample may leave a small site with one outcome.
    figures = np.ma.masked_invalid([np.column_stack([one.values, one.draws]) for one in by_site.values()])
    mean = np.ma.filled(np.ma.average(figures, axis=0, weights=[pairs[site] for site in by_site]), np.nan)
    return Draws(mean[:, 0], mean[:, 1:]).estimates()["auroc"]
