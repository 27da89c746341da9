"""The outcome column: which of its values mean disease."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data.cells import NO_NUMBER, answer, each
from diarisk.data.column import Column
from diarisk.data.sample import Array
from diarisk.errors import DiariskError, listing, unknown

_UNANSWERED = {"not recorded", "not known", "not assessed", "not tested", "don't know", "refused", "pending"}
_NO_OUTCOME = (NO_NUMBER - {"none"}) | _UNANSWERED
_MOST_VALUES = 12


@dataclass(frozen=True)
class Outcome:
    """`meaning` is existing, undiagnosed or future."""

    name: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    meaning: str = "existing"
    missing_codes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, cells: pd.Series, positive: object, meaning: str, missing_codes: tuple[str, ...] = ()
    ) -> Self:
        """Sort a column's values into disease and no disease, or ask where that would be a guess."""
        name = str(cells.name)
        if cells.nunique() > 10 * _MOST_VALUES or len(found := _values(cells, missing_codes)) > _MOST_VALUES:
            raise DiariskError(f"{name} has too many values to be an outcome. Name a yes/no column.")
        if len(found) < 2:
            raise DiariskError(
                f"{name} holds {f'only {listing(found.values())}' if found else 'no values'}. "
                "A model needs people with and without diabetes."
            )
        if positive is None and set(found) != {"0", "1"}:
            raise DiariskError(
                f"{name} holds {listing(found.values())}. Which of these means disease? "
                f"Say so with data.positive={'VALUE' if len(found) == 2 else '[VALUE,...]'} (or --positive)."
            )
        told = positive if isinstance(positive, list | tuple) else ["1" if positive is None else positive]
        for value in told:
            if answer(value) not in found:
                raise unknown(f"value of {name} (data.positive)", value, found.values())
        cases = set(map(answer, told))
        if not cases or cases == set(found):
            raise DiariskError(f"data.positive must list some values of {name}, but not all of them.")
        return cls(
            name,
            tuple(label for code, label in found.items() if code in cases),
            tuple(label for code, label in found.items() if code not in cases),
            meaning,
            missing_codes,
        )

    def read(self, cells: pd.Series) -> Array:
        """1 for disease, 0 for none and NaN where the outcome is not known."""
        codes = dict.fromkeys(map(answer, self.negative), 0.0) | dict.fromkeys(
            map(answer, self.positive), 1.0
        )
        codes |= dict.fromkeys([*_NO_OUTCOME, *map(answer, self.missing_codes)], np.nan)
        y = each(cells, lambda value: codes.get(answer(value), np.inf), np.nan)
        if np.isinf(y).any():
            raise DiariskError(
                f"{self.name} holds {listing(cells[np.isinf(y)].unique(), 5)}, but the model knows "
                f"{listing(self.positive)} (disease) and {listing(self.negative)}. "
                "Say which values mean disease with --positive."
            )
        return y


def _values(cells: pd.Series, missing_codes: tuple[str, ...]) -> dict[str, str]:
    levels = Column(str(cells.name), missing_codes=missing_codes).with_levels(cells).levels
    return {answer(level): level for level in levels if answer(level) not in _NO_OUTCOME}
