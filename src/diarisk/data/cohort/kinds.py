"""Telling measurements and categories from identifiers, dates and free text."""

import re
from enum import StrEnum

import numpy as np
import pandas as pd

from diarisk.data.cells import NO_NUMBER, Labelled, answer, each, key, numbers
from diarisk.data.cohort.follow_up import names_follow_up
from diarisk.data.cohort.shapes import as_whole, is_bell_shaped, is_flat, is_sparse
from diarisk.data.names import words
from diarisk.data.sample import Array


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "free text"
    IDENTIFIER = "identifier"


_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,2}}[-/ ]?{_MONTH}[-/ ]?\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}},? \d{{4}}"
    r"|\d{1,2}:\d\d(:\d\d)?)([ t]\d.*)?"
)
_QUANTITY = re.compile(r"[<>≤≥]?=? ?-?[\d.,]+( ?[^\d\s-]\S{0,9})?")
_TWO_CODES = ({0, 1}, {1, 2})
_MOST_DECLARED_LEVELS = 20  # a pandas category with more may be an id or a measurement, so it is judged
_MEASURED = {
    *("age", "alter", "edad", "idade", "bmi", "weight", "birthweight", "height", "glucose", "income"),
    *("score", "steps", "minutes", "imd", "deprivation"),
}
_PERSON = {"patient", "pat", "pt", "subject", "subj", "participant", "person", "member", "individual", "nhs"}
_PERSON_KEY = {
    "id",
    "pid",
    "eid",
    "mrn",
    "seqn",
    "ssn",
    "usubjid",
    "patid",
    "patientid",
    "subjid",
    "subjectid",
}
_SERIAL = {"no", "nr", "nbr", "num", "number", "index", "key", "code", "row", "record", "uuid", "name", "id"}


def names_a_person(name: str) -> bool:
    """Whether a column is called something like `patient`, `subject_id` or `MRN`."""
    parts = set(words(name))
    return bool(parts & (_PERSON | _PERSON_KEY)) and parts <= _PERSON | _PERSON_KEY | _SERIAL | {"study"}


def names_a_measurement(name: str) -> bool:
    """Evenly spread or sorted, a measurement can behave just like a record number."""
    parts = set(words(name))
    return bool(parts & _MEASURED) and not parts & _SERIAL


def kind_of(name: str, cells: pd.Series) -> Kind:
    if cells.dtype.kind in "mM":
        return Kind.DATE
    values = numbers(cells)
    present = ~np.isnan(values)
    distinct = cells.dropna().unique() if cells.dtype == object else ()
    if 0 < len(distinct) <= 2 * sum(isinstance(cell, Labelled) for cell in distinct):
        return Kind.CATEGORY
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.nunique() <= _MOST_DECLARED_LEVELS:
        return Kind.CATEGORY
    if np.isinf(values).any() and np.isin(each(cells[present], answer, ""), ["0", "1"]).all():
        return Kind.CATEGORY  # yes and no, some of them written as 1 and 0
    if np.isfinite(values).sum() >= present.sum() / 2 or cells.dtype.kind in "biuf":
        return _kind_of_numbers(name, values[np.isfinite(values)])
    counts = cells[present].value_counts()
    counts = counts[counts > 0]
    texts = [text for text in map(key, counts.index[:500]) if text not in NO_NUMBER]
    if np.mean([bool(_DATE.fullmatch(text)) for text in texts]) > 0.5:
        return Kind.DATE
    if _named_as_identifier(name, len(counts), int(present.sum())):
        return Kind.IDENTIFIER
    if len(counts) > 20 and np.mean([bool(_QUANTITY.fullmatch(text)) for text in texts]) > 0.5:
        return Kind.NUMBER  # such as "12 mg": reading it then fails, and says why
    wordy = np.mean([len(text.split()) for text in texts])
    one_offs = [text for text in counts.index[counts == 1][:500] if len(str(text).split()) >= 3]
    if len(one_offs) >= max(5, len(counts) / 3) or (wordy >= 5 and len(counts) > 30):
        return Kind.TEXT
    if len(counts) > max(present.sum() / 2, 15) or _few_rows_each(counts.to_numpy()):
        return Kind.TEXT if wordy >= 3 else Kind.IDENTIFIER
    return Kind.CATEGORY


def _kind_of_numbers(name: str, values: Array) -> Kind:
    levels, counts = np.unique(values, return_counts=True)
    distinct, rows = len(levels), len(values)
    if rows and {"date", "dob", "datetime", "timestamp"} & set(words(name)) and np.median(values) > 3000:
        return Kind.DATE
    if not rows or (whole := as_whole(values)) is None or names_follow_up(name):
        return Kind.CATEGORY if set(levels) in _TWO_CODES else Kind.NUMBER
    if _named_as_identifier(name, distinct, rows):
        return Kind.IDENTIFIER
    doubtful = rows >= 20 and not names_a_measurement(name)
    if doubtful and (
        _counts_records(whole, distinct) or (whole is values and _handed_out(name, values, levels, counts))
    ):
        return Kind.IDENTIFIER
    if whole is not values:
        return Kind.NUMBER
    coded = words(name)[-1:] in (["id"], ["code"])
    return Kind.CATEGORY if coded or set(levels) in _TWO_CODES else Kind.NUMBER


def _handed_out(name: str, values: Array, levels: Array, counts: Array) -> bool:
    """Whole numbers that are spread like no measurement, with one row or a few rows each."""
    long_codes = values.min() >= 1e5 and len(str(int(values.min()))) == len(str(int(values.max())))
    if len(levels) >= 0.98 * len(values):
        # Measurements coincide now and then, and numbers that were handed out never do.
        never_tied = len(levels) == len(values) and len(values) ** 2 > 10 * np.ptp(values)
        numbered = (never_tied or _SERIAL & set(words(name))) and len(values) >= 50 and is_flat(values)
        return bool(numbered or (long_codes and not is_bell_shaped(values)))
    if not _few_rows_each(counts):
        return False
    if len(levels) >= 100 and len(levels) > 0.98 * np.ptp(values):  # no number is skipped
        return bool(counts.var() < counts.mean() / 2 or _is_in_order(values))
    scattered = long_codes or (counts.mean() >= 1.5 and is_sparse(levels) and is_flat(levels))
    return bool(scattered and (values % 10).any() and not is_bell_shaped(levels))


def _is_in_order(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _counts_records(whole: Array, distinct: int) -> bool:
    """Numbers that go up by one, or are all different and either in order or closely packed."""
    steps, rows = np.diff(whole), len(whole)
    counting = np.mean(np.abs(steps) == 1) > 0.9 and distinct > rows / 4
    ordered = _is_in_order(whole) and (rows < 50 or not is_bell_shaped(whole))
    return bool(counting or (distinct >= 0.98 * rows and (ordered or np.ptp(whole) < 3 * rows)))


def _few_rows_each(counts: Array) -> bool:
    """Many values, each on a handful of rows, as the ids of patients with several visits are."""
    return bool(len(counts) >= 40 and counts.mean() <= 12 and counts.max() <= max(12, 0.05 * counts.sum()))


def _named_as_identifier(name: str, distinct: int, rows: int) -> bool:
    if names_a_person(name):
        return distinct >= 10
    return bool(_SERIAL & set(words(name)[-1:])) and distinct >= max(20, rows / 4)
