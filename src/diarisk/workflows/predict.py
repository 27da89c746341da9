"""`diarisk predict`: the input's rows, in their order, with a risk beside each."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from diarisk.data.decimals import with_file_marks
from diarisk.data.findings import Finding
from diarisk.data.names import heading
from diarisk.data.reading.reader import read_as_typed
from diarisk.data.reading.sources import locate
from diarisk.data.reading.writer import check_format, write_table
from diarisk.data.translation import translated
from diarisk.errors import DiariskError
from diarisk.evaluation.shift import now_missing
from diarisk.files import writable_folder
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import load
from diarisk.workflows.overwriting import check_scored_file
from diarisk.workflows.visiting import Visit

_MANY_ROWS = 20


@dataclass(frozen=True, eq=False)
class Scored:
    """`figures` is where a single patient's plots went."""

    model: Predictor
    table: pd.DataFrame
    approximate: bool
    figures: Path | None
    findings: list[Finding]


def predict(model: str, visit: Visit, out: Path | None, explain: bool, replace: bool = False) -> Scored:
    settings = visit.settings()
    file = locate(settings)
    if out:
        check_format(out)
        writable_folder(out.parent)
        if out.exists() and file.exists() and out.samefile(file):
            raise DiariskError(f"{out} is the input, which is never overwritten. Give --out another name.")
    source, predictor = read_as_typed(file, settings.sheet, settings.encoding), load(model, visit.waive)
    # With no other column than the predictors, a row's place is all that says whose it is.
    if source.table.shape[1] > len(predictor.schema.columns):
        source = source.without_empty_rows()
    typed = with_file_marks(source.table)
    ours = translated(typed, predictor.schema, settings)
    table = ours.checked()
    rows = predictor.schema.conform(table)
    if out and not replace:
        check_scored_file(out, file, typed, predictor.schema, settings)
    findings = [*source.findings, *ours.findings]
    if len(table) >= _MANY_ROWS:
        for column, share in zip(predictor.schema.columns, np.isnan(rows.values).mean(axis=0), strict=True):
            findings += now_missing(column.name, column.missing_share, share)
    added = pd.DataFrame(predictor.scores(rows)._asdict() | predictor.card.horizon_entry, index=table.index)
    approximate, figures = False, None
    if explain:
        from diarisk.workflows.explaining import draw_patient, explained  # most of a command's imports

        contributions, approximate = explained(predictor, table)
        added = pd.concat([added, contributions], axis=1)
        if len(table) == 1 and added.risk.notna().all() and (out or os.access(".", os.W_OK)):
            figures = draw_patient(predictor, table, out)
    table = pd.concat([_making_room(source.table, added.columns), added], axis=1)
    if out:
        write_table(table, out)
    return Scored(predictor, table, approximate, figures, findings)


def _making_room(table: pd.DataFrame, added: pd.Index) -> pd.DataFrame:
    """An input column called `risk` or `note` is kept, as `input_risk` or `input_note`."""
    ours, names = set(map(heading, added)), {}
    taken = ours | set(map(heading, table.columns))
    for name in table.columns:
        names[name] = name
        while heading(name) in ours and heading(names[name]) in taken:
            names[name] = f"input_{names[name]}"
    return table.rename(columns=names)
