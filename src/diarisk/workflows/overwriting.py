"""What a command may write over: its own earlier output, and nothing else unless the user says so."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

from diarisk.config.settings import DataSettings
from diarisk.data.decimals import with_file_marks
from diarisk.data.names import heading
from diarisk.data.reading.reader import read_as_typed
from diarisk.data.sample import Array
from diarisk.data.schema import Schema, read_columns
from diarisk.data.translation import translated
from diarisk.errors import DiariskError

_GENERATOR = b'<meta name="generator" content="diarisk">'
_OUR_KEYS = ({"rows", "findings", "exclusions"}, {"command", "rankings"})
_ADDED = ("risk", "flagged", "note", "horizon_years", "reasons", "base_log_odds")


class WouldReplaceError(DiariskError):
    def __init__(self, path: Path, holds: str) -> None:
        super().__init__(f"{path} {holds}. Write somewhere else, or add --replace (in Python, replace=True).")


def check_folder(out: Path, verb: str, name: str, dataset: str) -> None:
    """A folder takes the same verb again, for the same model and dataset. Anything may follow an audit."""
    if (results := out / "results.json").exists():
        earlier_verb, earlier_name, earlier_dataset = _author(results)
        if earlier_verb is None:
            raise WouldReplaceError(results, "exists, and is not diarisk's")
        same = (earlier_verb, earlier_name) == (verb, name) and earlier_dataset in (None, dataset)
        if earlier_verb != "audit" and not same:
            raise WouldReplaceError(
                out, f"holds the results of another command ({earlier_verb}, {earlier_name})"
            )
        if same:
            return
    # A run that was cut short, or DVC, may have left a report without its results.
    report = out / "report.html"
    if verb != "audit" and not (report.is_file() and _GENERATOR in report.read_bytes()):
        figures = [file for file in out.glob("figures/*.p[nd][gf]") if not file.name.startswith("sweep_")]
        for file in filter(Path.exists, [report, out / "config.yaml", *figures]):
            raise WouldReplaceError(file, "exists, and could be replaced")


def _author(results: Path) -> tuple[str | None, str, str | None]:
    """The verb, the model's name and the dataset of a `results.json`."""
    try:
        content = json.loads(results.read_bytes())
    except ValueError:
        content = None
    if not isinstance(content, dict) or not any(keys <= content.keys() for keys in _OUR_KEYS):
        return None, "", None
    verb = "validate" if "overlap" in content else "train" if "run_id" in content else "audit"
    return content.get("command", verb), str(content.get("model")).split("/")[0], content.get("dataset")


def check_scored_file(
    out: Path, file: Path, table: pd.DataFrame, schema: Schema, settings: DataSettings
) -> None:
    """`out` may only hold risks for this `table`, or for its `file` as it was before it changed."""
    if out.exists() and out.stat().st_size and not _scores_of(out, file, table, schema, settings):
        raise WouldReplaceError(out, f"exists, and is not what predict wrote for {file.name}")


def _scores_of(out: Path, file: Path, table: pd.DataFrame, schema: Schema, settings: DataSettings) -> bool:
    def values_in(rows: pd.DataFrame) -> Array:
        return read_columns(schema.columns, translated(rows, schema, settings).table)

    try:
        earlier = with_file_marks(read_as_typed(out).table)
        values = values_in(earlier)
    except DiariskError:
        return False
    names, given = ({re.sub("^'|^(input_)+", "", heading(name)) for name in one} for one in (earlier, table))
    ours = set(_ADDED[:3]) <= names and all("shap_" in name for name in names - given - set(_ADDED))
    changed_since = file.stat().st_mtime > out.stat().st_mtime
    return ours and (changed_since or np.array_equal(values, values_in(table), equal_nan=True))
