"""Columns that name the patient, known by how they behave. A name only breaks ties."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diarisk.data.cells import NO_NUMBER, code_spelling, each, tidy
from diarisk.data.decimals import has_marks, with_points
from diarisk.data.described import Described
from diarisk.data.findings import Finding
from diarisk.data.kinds import Kind, names_a_person
from diarisk.data.links import sharing
from diarisk.data.names import heading
from diarisk.data.ranks import Ranks
from diarisk.data.sample import Array
from diarisk.data.shapes import as_whole, is_bell_shaped, is_sparse
from diarisk.errors import counted

_FEWEST_PATIENTS = 10
_MOST_PAIRS = 3000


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
    texts = pd.Series(distinct, dtype="string[pyarrow]")
    typed = (with_points(texts) if has_marks(texts) else texts).tolist()
    ids = ["" if text in NO_NUMBER else text for text in map(code_spelling(typed), typed)]
    return np.asarray(np.array(ids, dtype=object)[codes])


def has_repeats(ids: Array) -> bool:
    return bool(pd.Index(ids[ids != ""]).has_duplicates)


def identify(
    table: pd.DataFrame, kinds: Mapping[str, Kind], described: Described, y: Array, declared: str | None
) -> Identity:
    likeness = _Likeness(described, y)
    shaped = {name: patient_ids(table[name]) for name, kind in kinds.items() if kind == Kind.IDENTIFIER}
    known = _codes(patient_ids(table[declared])) if declared else None
    texts = {name: _codes(patient_ids(table[name])) for name, kind in kinds.items() if kind == Kind.TEXT}
    candidates = (
        {name: _codes(ids) for name, ids in shaped.items()} | texts | dict(_codings(described, kinds))
    )
    personal = [
        name
        for name, codes in candidates.items()
        if _recurs(codes) and (_one_to_one(codes, known) or likeness.joins(codes, name))
    ]
    identifiers = [name for name in personal if kinds[name] in (Kind.NUMBER, Kind.CATEGORY)]
    identifiers += _hiding_copies(described.without(identifiers), kinds)

    repeating = {name for name, ids in shaped.items() if has_repeats(ids)}
    column = declared or max(
        (
            name
            for name in candidates
            if name in personal or name in repeating or (name in shaped and names_a_person(name))
        ),
        key=lambda name: (
            name in personal or name in repeating,
            names_a_person(name),
            name in personal,
            heading(name) != "id",
        ),
        default=None,
    )
    ids = None if column is None else shaped[column] if column in shaped else patient_ids(table[column])
    links, findings = [sharing(candidates[name]) for name in personal], []
    if column and ids is not None:
        links.append(sharing(_codes(ids)))
        if not declared and has_repeats(ids):
            message = (
                f"{column} looks like a patient id and repeats, so rows that share it are kept together."
            )
            findings.append(Finding("undeclared-patient-id", (column,), message, f"Set data.id={column}."))
        if (ids == "").any():
            # A merged cell that was saved as text has its value in the first of its rows only.
            below = _codes(ids[np.maximum.accumulate(np.arange(len(ids)) * (ids != ""))])
            continued = not has_repeats(ids) and likeness.joins(below, column)
            links += [sharing(below)] * continued
            findings.append(_without_id(column, int(np.sum(ids == "")), continued))
    fixed = {
        name: sharing(codes)
        for name, codes in _fine_measurements(described, kinds)
        if name not in personal and likeness.joins(codes, name, measured=True)
    }
    return Identity(column, ids, identifiers, links, fixed, findings)


def _without_id(column: str, rows: int, continued: bool) -> Finding:
    done = (
        "They resemble the row above, and are kept with it."
        if continued
        else "Each counts as a patient of its own, unless it is a copy or a near copy of another."
    )
    message = f"{column} is empty in {counted(rows, 'row')}. {done}"
    return Finding("rows-without-id", (column,), message, "Fill in the ids, so that no visit can leak.")


def _codes(ids: Array) -> Array:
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


def _one_to_one(codes: Array, patients: Array | None) -> bool:
    """Whether each patient has one value, which few others have."""
    if patients is None:
        return False
    both = pd.DataFrame({"code": codes, "patient": patients})[(codes >= 0) & (patients >= 0)]
    pairs = len(both.drop_duplicates())
    return bool(pairs) and both.patient.nunique() >= 0.95 * pairs and both.code.nunique() >= 0.8 * pairs


def _columns(described: Described) -> Iterator[tuple[str, Array, Array]]:
    """Each fine column's name, its distinct values in order, and each row's place among them."""
    for j in np.flatnonzero(described.ranks.agreement < 0.9):
        codes, distinct = pd.factorize(described.values[:, j], sort=True)
        if _recurs(codes):
            yield described.names[j], distinct, codes


def _codings(described: Described, kinds: Mapping[str, Kind]) -> Iterator[tuple[str, Array]]:
    """The columns that could be ids: words, or whole numbers that are spread like no measurement."""
    for name, distinct, codes in _columns(described):
        if kinds[name] == Kind.CATEGORY:
            yield name, codes
        elif (whole := as_whole(distinct)) is not None and not is_bell_shaped(whole[codes[codes >= 0]]):
            counting = len(whole) > np.ptp(whole)
            if counting or len(whole) >= 100 or is_sparse(whole):
                yield name, codes


def _fine_measurements(described: Described, kinds: Mapping[str, Kind]) -> Iterator[tuple[str, Array]]:
    for name, distinct, codes in _columns(described):
        if kinds[name] == Kind.NUMBER and is_sparse(distinct):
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


@dataclass(frozen=True, eq=False)
class _Likeness:
    described: Described
    y: Array

    def joins(self, codes: Array, name: str, measured: bool = False) -> bool:
        """Whether rows with one value are far more alike than rows with neighbouring values.

        A measurement fails this however it is tied to the others: a glucose of 101 goes with the same
        kind of patient as one of 100. A `measured` value needs more likeness than a code, since
        people of one area or age group can share it, and exact copies are no evidence for it.
        """
        usable = (codes >= 0) & ~(measured & pd.Index(self.described.row_prints).duplicated())
        same, neighbouring = _pairs(codes, np.flatnonzero(usable))
        if min(len(same), len(neighbouring)) < _FEWEST_PATIENTS:
            return False
        others = self.described.informative[self.described.names[self.described.informative] != name]
        outcome = Ranks.of(self.y[:, None])
        return _closer(
            self.described.ranks, others, same, neighbouring, 0.6 if measured else 0.75
        ) or _closer(outcome, np.array([0]), same, neighbouring, 0.1)


def _pairs(codes: Array, rows: Array) -> tuple[Array, Array]:
    """Random pairs of rows with the same code, and with codes that follow each other."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    _, start, place, size = np.unique(codes[rows], return_index=True, return_inverse=True, return_counts=True)
    within = rng.permutation(np.flatnonzero(place[1:] == place[:-1]))[:_MOST_PAIRS]
    across = rng.permutation(np.flatnonzero(place < len(start) - 1))[:_MOST_PAIRS]
    following = start[place[across] + 1] + rng.integers(size[place[across] + 1])
    return np.column_stack([rows[within], rows[within + 1]]), np.column_stack([rows[across], rows[following]])


def _closer(ranks: Ranks, columns: Array, same: Array, neighbouring: Array, ratio: float) -> bool:
    """Whether the first pairs differ by under `ratio` times as much as the second, in most columns."""
    near, far = (np.ma.masked_invalid(ranks.differences(pairs)[:, columns]) for pairs in (same, neighbouring))
    if not (varied := far.mean(axis=0).filled(0) > 0).any():
        return False
    near, far = (part[:, varied] / far.mean(axis=0)[varied] for part in (near, far))
    near_pairs, far_pairs = (part.mean(axis=1).compressed() for part in (near, far))
    error = far_pairs.std() * np.sqrt(1 / max(1, len(near_pairs)) + 1 / len(far_pairs))
    return bool(
        len(near_pairs)
        and np.median(near.mean(axis=0).compressed()) < ratio
        and near_pairs.mean() < 1 - 4 * error
    )
