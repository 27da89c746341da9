"""Columns that name the patient, known by how they behave. A name only breaks ties."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.cells import NO_NUMBER, code_spelling, each, tidy
from diarisk.data.cohort.described import Described
from diarisk.data.cohort.follow_up import names_follow_up
from diarisk.data.cohort.kinds import Kind, names_a_measurement, names_a_person
from diarisk.data.cohort.likeness import are_alike
from diarisk.data.cohort.links import sharing
from diarisk.data.cohort.shapes import as_whole, is_bell_shaped, is_sparse
from diarisk.data.decimals import as_texts, with_points
from diarisk.data.findings import Finding
from diarisk.data.names import heading
from diarisk.data.sample import Array
from diarisk.errors import counted

_FEWEST_PATIENTS = 10


@dataclass(frozen=True, eq=False)
class Identity:
    """`column` is the patient id, if there is one, and `ids` its cells, with "" for none.

    `identifiers` pass for measurements or categories, but belong to patients or records.
    `links` join the rows that share any of these. `fixed` has the same for each fine measurement that
    stays the same at every visit, such as a genetic score.
    """

    column: str | None
    ids: Array | None
    identifiers: list[str]
    links: list[Array]
    fixed: dict[str, Array]
    findings: list[Finding]


def patient_ids(cells: pd.Series) -> Array:
    """Ids in one spelling, with "" for none."""
    codes, distinct = pd.factorize(each(cells, tidy, ""))
    typed = with_points(as_texts(distinct)).to_pylist()
    ids = ["" if text in NO_NUMBER else text for text in map(code_spelling(typed), typed)]
    return np.asarray(np.array(ids, dtype=object)[codes])


def has_repeats(ids: Array) -> bool:
    return bool(pd.Index(ids[ids != ""]).has_duplicates)


def identify(
    table: pd.DataFrame, kinds: Mapping[str, Kind], described: Described, y: Array, declared: str | None
) -> Identity:
    spelt = {
        name: patient_ids(table[name]) for name, kind in kinds.items() if kind in (Kind.IDENTIFIER, Kind.TEXT)
    }
    columns = list(_columns(described))
    # The columns that could be ids, each as a number for every row.
    codings = {name: id_codes(ids) for name, ids in spelt.items()} | dict(_codings(columns, kinds))
    recurring = {name: codes for name, codes in codings.items() if _recurs(codes)}
    alike = [name for name, codes in recurring.items() if are_alike(codes, name, described, y)]
    column = declared or _likeliest_id(codings, alike, kinds)
    ids = None if column is None else spelt[column] if column in spelt else patient_ids(table[column])
    patients = np.full(len(y), -1) if ids is None else id_codes(ids)
    visits = ids is not None and has_repeats(ids)
    synonyms = [name for name, codes in recurring.items() if _one_to_one(codes, patients)]
    # Such as a patient's number, where the id is that of an admission.
    wider = [name for name in alike if name not in synonyms and _constant_within(codings[name], patients)]
    personal = [*synonyms, *wider]
    identifiers = [name for name in personal if kinds[name] in (Kind.NUMBER, Kind.CATEGORY)]
    identifiers += _hiding_copies(described.without(identifiers), kinds)
    links = [sharing(patients), *(sharing(codings[name]) for name in wider)]
    fixed = {
        name: sharing(codes)
        for name, distinct, codes in columns
        if not visits
        and kinds[name] == Kind.NUMBER
        and is_sparse(distinct)
        and are_alike(codes, name, described, y, measured=True)
    }

    findings = []
    if column and visits and not declared:
        message = f"{column} looks like a patient id and repeats, so rows that share it are kept together."
        findings.append(Finding("undeclared-patient-id", (column,), message, f"Set data.id={column}."))
    if column and (blank := patients < 0).any():
        # A merged cell that was saved as text has its value in the first of its rows only.
        above = patients[np.maximum.accumulate(np.arange(len(y)) * ~blank)]
        continued = not visits and are_alike(above, column, described, y)
        links += [sharing(above)] * continued
        findings.append(_without_id(column, int(blank.sum()), continued))
    return Identity(column, ids, identifiers, links, fixed, findings)


def _likeliest_id(codings: Mapping[str, Array], alike: list[str], kinds: Mapping[str, Kind]) -> str | None:
    """For a config that names none: first any that repeats, as it could leak."""
    shaped = [name for name in codings if kinds[name] == Kind.IDENTIFIER]
    repeating = [*alike, *(name for name in shaped if np.sum(codings[name] >= 0) > codings[name].max() + 1)]
    return max(
        [*repeating, *filter(names_a_person, shaped)],
        key=lambda name: (
            name in repeating,
            names_a_person(name),
            name in alike,
            name in shaped,
            heading(name) != "id",
        ),
        default=None,
    )


def _without_id(column: str, rows: int, continued: bool) -> Finding:
    done = (
        "They resemble the row above, and are kept with it."
        if continued
        else "Each counts as a patient of its own, unless it is a copy or a near copy of another."
    )
    message = f"{column} is empty in {counted(rows, 'row')}. {done}"
    return Finding("rows-without-id", (column,), message, "Fill in the ids, so that no visit can leak.")


def id_codes(ids: Array) -> Array:
    """Number the ids in their order, with -1 for none."""
    return pd.factorize(pd.Series(ids, dtype=str).mask(ids == ""), sort=True)[0]


def _recurs(codes: Array) -> bool:
    """Whether there are many values, each on a few rows."""
    counts = np.bincount(codes[codes >= 0], minlength=1)
    repeats = counts.sum() - np.count_nonzero(counts)
    return bool(
        len(counts) >= _FEWEST_PATIENTS
        and counts.max() <= 0.2 * len(codes)
        and repeats >= max(10, 0.02 * len(codes))
    )


def _constant_within(codes: Array, patients: Array) -> bool:
    """Whether all but a few patients have one value each."""
    pairs = _pairs_with(codes, patients).drop_duplicates()
    return pairs.patient.nunique() >= 0.95 * len(pairs)


def _one_to_one(codes: Array, patients: Array) -> bool:
    """Whether a value repeats because its patient does, and seldom because another shares it."""
    rows = _pairs_with(codes, patients)
    pairs = len(rows.drop_duplicates())
    shared = pairs - rows.code.nunique()
    return _constant_within(codes, patients) and shared <= 0.2 * pairs and shared < len(rows) - pairs


def _pairs_with(codes: Array, patients: Array) -> pd.DataFrame:
    return pd.DataFrame({"code": codes, "patient": patients})[(codes >= 0) & (patients >= 0)]


def _columns(described: Described) -> Iterator[tuple[str, Array, Array]]:
    """Each fine column's name, its distinct values in order, and each row's place among them."""
    for j in np.flatnonzero(described.ranks.agreement < 0.9):
        codes, distinct = pd.factorize(described.values[:, j], sort=True)
        if _recurs(codes):
            yield described.names[j], distinct, codes


def _codings(
    columns: list[tuple[str, Array, Array]], kinds: Mapping[str, Kind]
) -> Iterator[tuple[str, Array]]:
    """The columns that could be ids: words, or whole numbers that are spread like no measurement."""
    for name, distinct, codes in columns:
        if kinds[name] == Kind.CATEGORY:
            yield name, codes
        elif names_follow_up(name) or names_a_measurement(name):
            continue
        elif (whole := as_whole(distinct)) is not None and not is_bell_shaped(whole[codes[codes >= 0]]):
            counting = len(whole) > np.ptp(whole)
            if counting or len(whole) >= 100 or is_sparse(whole):
                yield name, codes


def _hiding_copies(described: Described, kinds: Mapping[str, Kind]) -> list[str]:
    """Whole numbers that are all but unique, and are all that tells some rows apart."""
    unique = np.nanmean(np.nan_to_num(described.ranks.tied), axis=0) < 1.2 / len(described.values)
    numbering = [
        name
        for name, values in zip(described.names[unique], described.values[:, unique].T, strict=True)
        if kinds[name] == Kind.NUMBER
        and not np.isnan(values).any()
        and as_whole(values) is not None
        and not is_bell_shaped(values)
    ]
    rest = described.without(numbering)
    return numbering if numbering and rest.repeats.beyond_chance else []
