"""`diarisk predict`: the input's rows, in their order, with a risk beside each."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from diarisk import progress
from diarisk.config.settings import ComputeSettings
from diarisk.data.decimals import with_file_marks
from diarisk.data.findings import Finding
from diarisk.data.names import heading
from diarisk.data.reading.reader import read_as_typed
from diarisk.data.reading.writer import check_format, write_table
from diarisk.errors import DiariskError
from diarisk.explain.overview import example
from diarisk.files import writable_folder
from diarisk.parallel import in_parallel
from diarisk.predictor import Predictor
from diarisk.report import explanation_plots, style
from diarisk.tracking.registry import load
from diarisk.workflows.compute import workers
from diarisk.workflows.outputs import output_folder
from diarisk.workflows.overwriting import check_scored_file

_CHUNK = 500
_WORTH_WORKERS = 4000  # rows; fewer are explained before workers have started


@dataclass(frozen=True, eq=False)
class Scored:
    """`figures` is where a single patient's plots went."""

    model: Predictor
    table: pd.DataFrame
    approximate: bool
    figures: Path | None
    findings: list[Finding]


def predict(
    model: str,
    file: Path,
    out: Path | None,
    explain: bool,
    sheet: str | None = None,
    encoding: str | None = None,
    replace: bool = False,
) -> Scored:
    if out:
        check_format(out)
        writable_folder(out.parent)
        if out.exists() and file.exists() and out.samefile(file):
            raise DiariskError(f"{out} is the input, which is never overwritten. Give --out another name.")
    source, predictor = read_as_typed(file, sheet, encoding), load(model)
    other_columns = set(map(heading, source.table.columns)) - set(map(heading, predictor.schema.names))
    if other_columns:  # with none, a row's place is all that says whose it is
        source = source.without_empty_rows()
    table = with_file_marks(source.table)
    if out and not replace:
        check_scored_file(out, file, table, predictor.schema)
    added, approximate, figures = predictor.predict(table), False, None
    if explain:
        explained, approximate = _explained(predictor, table)
        added = pd.concat([added, explained], axis=1)
        if len(table) == 1 and added.risk.notna().all() and (out or os.access(".", os.W_OK)):
            figures = (
                out.with_name(f"{out.stem}_figures")
                if out
                else output_folder(None, predictor.card.name, "predict")
            )
            columns = predictor.schema.columns
            one = example(
                predictor.model, columns, predictor.schema.conform(table).values[0], predictor.background
            )
            style.save(style.render(explanation_plots.of_example(one, columns)), figures)
    table = pd.concat([_making_room(source.table, added.columns), added], axis=1)
    if out:
        write_table(table, out)
    return Scored(predictor, table, approximate, figures, source.findings)


def _explained(predictor: Predictor, table: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    jobs = [
        partial(predictor.contributions, predictor.schema.conform(table.iloc[at : at + _CHUNK]))
        for at in range(0, len(table), _CHUNK)
    ]
    with workers(ComputeSettings(workers=-1 if len(table) > _WORTH_WORKERS else 1)):
        parts = list(progress.track(in_parallel(jobs), "Explaining", len(jobs)))
    rows, values = np.vstack([part.rows for part in parts]), np.vstack([part.values for part in parts])
    prefix = "shap" if parts[0].exact else "approximate_shap"
    added = {
        "reasons": list(map(predictor.reasons, rows, values)),
        "base_log_odds": np.where(np.isnan(values[:, 0]), np.nan, parts[0].base),
    }
    added |= {f"{prefix}_{name}": values[:, j] for j, name in enumerate(predictor.schema.names)}
    return pd.DataFrame(added, index=table.index), not parts[0].exact


def _making_room(table: pd.DataFrame, added: pd.Index) -> pd.DataFrame:
    """An input column called `risk` or `note` is kept, as `input_risk` or `input_note`."""
    ours, names = set(map(heading, added)), {}
    taken = ours | set(map(heading, table.columns))
    for name in table.columns:
        names[name] = name
        while heading(name) in ours and heading(names[name]) in taken:
            names[name] = f"input_{names[name]}"
    return table.rename(columns=names)
