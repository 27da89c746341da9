"""What `diarisk predict --explain` adds."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from diarisk import progress
from diarisk.config.settings import ComputeSettings
from diarisk.data.weighting import Weighting
from diarisk.explain.overview import example
from diarisk.parallel import in_parallel
from diarisk.report import explanation_plots, prose, style
from diarisk.scoring.predictor import Predictor
from diarisk.workflows.compute import workers
from diarisk.workflows.outputs import output_folder

_CHUNK = 500
_WORTH_WORKERS = 4000  # rows; fewer are explained before workers have started


def explained(predictor: Predictor, table: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The columns to add, and whether they are approximate."""
    jobs = [
        partial(predictor.contributions, predictor.schema.conform(table.iloc[at : at + _CHUNK]))
        for at in range(0, len(table), _CHUNK)
    ]
    with workers(ComputeSettings(workers=-1 if len(table) > _WORTH_WORKERS else 1)):
        parts = list(progress.track(in_parallel(jobs), "Explaining", len(jobs)))
    rows, values = np.vstack([part.rows for part in parts]), np.vstack([part.values for part in parts])
    prefix = "shap" if parts[0].exact else "approximate_shap"
    added = {
        "reasons": list(map(predictor.reasons, rows, values, strict=True)),
        "base_log_odds": np.where(np.isnan(values[:, 0]), np.nan, parts[0].base),
    }
    added |= {f"{prefix}_{name}": values[:, j] for j, name in enumerate(predictor.schema.names)}
    return pd.DataFrame(added, index=table.index), not parts[0].exact


def draw_patient(predictor: Predictor, table: pd.DataFrame, out: Path | None) -> Path:
    """Save the plots of a table's one row, and say where."""
    folder = (
        out.with_name(f"{out.stem}_figures") if out else output_folder(None, predictor.card.name, "predict")
    )
    columns, row = predictor.schema.columns, predictor.schema.conform(table).values[0]
    patient = example(predictor.model, columns, row, predictor.background)
    drawings = explanation_plots.of_example(patient, columns)
    style.save(style.render(drawings, prose.footnote(Weighting(horizon=predictor.horizon))), folder)
    return folder
