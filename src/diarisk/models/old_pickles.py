"""An estimator that a user pickled under the first release goes through the migration from format 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing
from diarisk.scoring.foreign import class_path
from diarisk.scoring.format_1 import part_of
from diarisk.scoring.parts.base import Part, Risk

_LEARNT = (
    "panel_",
    "slopes_",
    "intercepts_",
    "combine_",
    "shift_",
    "thresholds_",
    "inner_",
    "at_",
    "recipes_",
)


def upgrade(estimator: BaseEstimator) -> None:
    state = vars(estimator)
    if "columns_" not in state or "part_" in state:  # unfitted, inside another, or of this release
        return
    names = [column.name for column in state["columns_"]]
    # Only CatBoost noted which columns were often missing.
    learners = state["panel_"].learners_.values() if "panel_" in state and not state["panel_"].steps_ else ()
    fill = next((learner.fill_ for learner in learners if hasattr(learner, "blob_")), np.zeros(len(names)))
    state["part_"] = _Unaveraged(part_of(_Unpickled(estimator)), np.array(names), ~np.isnan(fill))
    state |= {"headings_": names, "feature_names_in_": np.array(names, dtype=object), "by_name_": True}
    for name in _LEARNT:
        state.pop(name, None)


@dataclass(frozen=True, eq=False)
class _Unaveraged(Risk):
    model: Risk
    names: Array
    needed: Array

    def log_odds(self, values: Array) -> Array:
        if len(blank := self.names[np.isnan(values).any(axis=0) & self.needed]):
            raise DiariskError(
                f"This estimator is from a release that cannot allow for a blank in {listing(blank)}. "
                "Give those values, or fit it again."
            )
        return self.model.log_odds(values)


class _Unpickled:
    """An object of one of today's classes that has the old attributes."""

    def __init__(self, instance: Any) -> None:
        self.instance, self.class_path = instance, class_path(type(instance))

    def __getitem__(self, name: str) -> Any:
        return _wrapped(vars(self.instance)[name])

    def attributes(self) -> dict[str, Any]:
        return dict(vars(self.instance))

    def restored(self) -> Any:
        return self.instance


def _wrapped(value: Any) -> Any:
    match value:
        case BaseEstimator() | Part():
            return _Unpickled(value)
        case list() | tuple():
            return tuple(map(_wrapped, value))
        case dict():
            return {key: _wrapped(item) for key, item in value.items()}
    return value
