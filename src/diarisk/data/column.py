"""One predictor: how to read its cells, and what training saw of it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from diarisk.data import cells as cell
from diarisk.data.names import list_setting
from diarisk.data.sample import Array, Feature
from diarisk.errors import DiariskError

MAX_LEVELS = 500
FEWEST_PER_LEVEL = 5
RARE = "(rare)"
QUANTILE_LEVELS = np.linspace(0.025, 0.975, 39)


@dataclass(frozen=True)
class Column:
    """A predictor's entry in the schema. A column with `levels` is a category; any other is a number.

    `rare` holds a hash of each level that too few patients had for it to be named. They count as `RARE`.
    """

    name: str
    levels: tuple[str, ...] = ()
    is_date: bool = False
    label: str = ""
    unit: str = ""
    missing_codes: tuple[str, ...] = ()
    declared: tuple[float, ...] = ()
    # From the training rows:
    seen: tuple[float, ...] = ()
    plausible: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    mean: float = 0.0
    sd: float = 0.0
    missing_share: float = 0.0
    rare: tuple[str, ...] = ()

    @property
    def feature(self) -> Feature:
        return Feature(self.name, self.levels)

    @property
    def is_tick_box(self) -> bool:
        """Training saw one value and gaps, so a gap is an answer."""
        return len(set(self.levels or self.seen)) == 1

    @property
    def title(self) -> str:
        """The name for an axis or a form."""
        return f"{self.label or self.name}{f' ({self.unit})' if self.unit else ''}"

    def show(self, value: float) -> str:
        if np.isnan(value):
            return "missing"
        return self.levels[int(value)] if self.levels else f"{float(f'{value:.4g}'):g}"

    def at_shares(self, shares: Array) -> Array:
        """The values, or the codes, below which these shares of the training values lay."""
        if self.levels:
            return np.minimum(np.searchsorted(np.cumsum(self.shares), shares), len(self.levels) - 1.0)
        return np.asarray(
            np.interp(shares, np.linspace(0, 1, 41), [self.seen[0], *self.quantiles, self.seen[1]])
        )

    def read(self, cells: pd.Series) -> Array:
        """Numbers or category codes, with NaN for a missing value and infinity for an unreadable one."""
        if self.levels:
            return _code_book(self.levels, self.missing_codes, self.rare).read(cells)
        values = cell.years(cells) if self.is_date else cell.numbers(cells)
        if self.missing_codes:
            values[cell.has_code(cells, self.missing_codes, None if self.is_date else values)] = np.nan
        return values

    def with_levels(self, cells: pd.Series) -> Self:
        """Take the levels from the cells, each under its most common spelling."""
        counts = cells.value_counts()
        counts = counts[counts > 0]
        spell = cell.code_spelling(counts.index)
        spellings: dict[str, Counter[str]] = {}
        for value, count in counts.items():
            if (key := cell.key(value)) not in cell.BLANK and not cell.is_code(value, self.missing_codes):
                shown = key if cell.is_number(key) and spell is cell.key else cell.tidy(value)
                spellings.setdefault(spell(value), Counter())[shown] += count
        if (named := set(spellings) - cell.NO_NUMBER) and all(map(cell.is_number, named)):
            spellings = {key: spellings[key] for key in named}
        if set(spellings) <= cell.YES | cell.NO | cell.NOT_AVAILABLE:
            merged: dict[str, Counter[str]] = {}
            for key, written in spellings.items():
                merged.setdefault(cell.answer(key), Counter()).update(written)
            spellings = merged
        if len(spellings) > MAX_LEVELS:
            raise DiariskError(
                f"{self.name} has {len(spellings):,} categories, and the limit is {MAX_LEVELS}. "
                f"Merge some, or leave it out with {list_setting('data.drop', [self.name])}."
            )
        order = sorted(spellings, key=lambda key: (float(key) if cell.is_number(key) else np.inf, key))
        return replace(self, levels=tuple(spellings[key].most_common(1)[0][0] for key in order))

    def with_rare_pooled(self, cells: pd.Series, groups: Array) -> Self:
        """Merge the levels of under five patients, which could point to a person. Yes and no cannot."""
        held = pd.DataFrame({"code": self.read(cells), "patient": groups}).dropna().drop_duplicates()
        patients = np.bincount(held.code.astype(int), minlength=len(self.levels))
        plain = cell.YES | cell.NO | cell.NOT_AVAILABLE | ({"2"} if len(self.levels) == 2 else set())
        rare = [
            level
            for level, count in zip(self.levels, patients, strict=True)
            if (count < FEWEST_PER_LEVEL and cell.key(level) not in plain) or level == RARE
        ]
        if not rare:
            return self
        named = [level for level in self.levels if level not in rare]
        return replace(
            self, levels=(*named, RARE), rare=tuple(sorted(_hash(cell.as_written(one)) for one in rare))
        )

    def having_seen(self, values: Array) -> Self:
        """Record the training distribution, which later judges and explains new rows."""
        present = values[~np.isnan(values)]
        column = replace(self, missing_share=1 - len(present) / len(values))
        if self.levels:
            counts = np.bincount(present.astype(int), minlength=len(self.levels))
            return replace(column, shares=tuple((counts / len(present)).tolist()))
        return replace(
            column,
            seen=(float(present.min()), float(present.max())),
            plausible=self.declared or _plausible(present, self.is_date),
            quantiles=tuple(np.quantile(present, QUANTILE_LEVELS, method="nearest").tolist()),
            mean=float(present.mean()),
            sd=float(present.std()),
        )


class _CodeBook:
    """The code of each way to write a category's levels. A level wins over a word for missing."""

    def __init__(
        self, levels: tuple[str, ...], missing_codes: tuple[str, ...], rare: tuple[str, ...]
    ) -> None:
        self.missing_codes, self.rare, self.last = missing_codes, set(rare), len(levels) - 1.0
        keys = [cell.key(level) for level in levels]
        self.spell = cell.answer if set(keys) <= cell.YES | cell.NO | cell.NOT_AVAILABLE else cell.as_written
        gaps = cell.NO_NUMBER if all(map(cell.is_number, set(keys) - {RARE})) else cell.NOT_AVAILABLE
        self.by_spelling = dict.fromkeys(gaps, np.nan)
        if len(keys) == 1 and keys[0] in cell.YES:  # a box that was ticked or left blank
            self.by_spelling["0"] = np.nan
        self.by_spelling |= {self.spell(level): float(code) for code, level in enumerate(levels)}
        self.by_number = {
            float(text): code for text, code in self.by_spelling.items() if cell.is_number(text)
        }

    def read(self, cells: pd.Series) -> Array:
        """A cell that is spelt like no level may still be the same number as one, as `2.0` and `2` are."""
        codes = cell.each(cells, self._code, np.nan)
        if self.by_number and (unknown := np.isinf(codes)).any():
            codes[unknown] = [self.by_number.get(value, np.inf) for value in cell.numbers(cells[unknown])]
        return codes

    def _code(self, value: object) -> float:
        if self.missing_codes and cell.is_code(value, self.missing_codes):
            return np.nan
        if self.rare and _hash(cell.as_written(value)) in self.rare:
            return self.last
        if (code := self.by_spelling.get(self.spell(value))) is not None:
            return code
        return self.last if self.rare and _hash(cell.key(value)) in self.rare else np.inf


_code_book = lru_cache(maxsize=1024)(_CodeBook)


def _hash(level: str) -> str:
    return f"{cell.digest(level, RARE):016x}"


def _plausible(present: Array, is_date: bool) -> tuple[float, float]:
    """Limits past which a value is more likely another unit or a slip than a patient.

    A positive measurement is judged by ratio. It may reach four times the highest seen, as the sickest
    patients do. Downwards it may fall 1.5 to 4 times below the lowest, the further the more it varies.
    """
    low, high = float(present.min()), float(present.max())
    if is_date or low < 0:
        span = max(high - low, 5.0 if is_date else 0.0)
        return low - 2 * span, high + 2 * span
    if low == 0:
        return 0.0, 4 * high
    return low / float(np.clip(np.exp(2 * np.log(present).std()), 1.5, 4)), 4 * high
