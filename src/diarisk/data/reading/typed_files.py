"""Formats that type their own columns: Parquet, SPSS, Stata, SAS and R."""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from diarisk.data.reading.labels import with_labels
from diarisk.data.reading.limits import check_bytes, check_shape
from diarisk.errors import DiariskError, listing

_READSTAT: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}
_R = (".rds", ".rda", ".rdata")
TYPED = (".parquet", *_READSTAT, *_R)


def read_typed(content: bytes, suffix: str, path: Path, encoding: str | None) -> pd.DataFrame:
    """The table, indexed by row number from 1."""
    if suffix == ".parquet":
        table = _parquet(content)
    elif suffix in _R:
        table = _r(content, suffix, encoding)
    else:
        table = _readstat(content, suffix, path, encoding)
    table = table.reset_index(drop=not any(table.index.names))
    table.index += 1
    return table


def _parquet(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    batches, size = [], 0
    for batch in file.iter_batches(2**13):  # a long text that repeats is stored only once
        check_bytes(size := size + batch.nbytes)
        batches.append(batch)
    table: pd.DataFrame = pyarrow.Table.from_batches(batches, file.schema_arrow).to_pandas()
    return table


def _readstat(content: bytes, suffix: str, path: Path, encoding: str | None) -> pd.DataFrame:
    read, options = _READSTAT[suffix], {"encoding": encoding}
    declared = read(io.BytesIO(content), metadataonly=True, **options)[1]
    check_shape(declared.number_rows or 0, declared.number_columns)
    table, meta = read(io.BytesIO(content), **options)
    labels = meta.variable_value_labels
    if suffix == ".sas7bdat" and (catalogue := _catalogue(path)):
        formats = pyreadstat.read_sas7bcat(catalogue, encoding=encoding)[1].value_labels
        labels = {name: formats[used] for name, used in meta.variable_to_label.items() if used in formats}
    for name, value_labels in labels.items():
        table[name] = with_labels(table[name], value_labels)
    return pd.DataFrame(table)


def _catalogue(path: Path) -> Path | None:
    """SAS keeps value labels in a second file."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((file for file in beside if file.is_file()), None)


def _r(content: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    import rdata

    classes: dict[Any, Any] = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(_floats(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_floats(seconds), unit="s"),
        "haven_labelled": _haven_labelled,
    }
    with warnings.catch_warnings(action="ignore"):  # of classes, such as a tibble's, that add nothing
        try:
            parsed = rdata.parser.parse_data(content, extension=suffix)
            saved = rdata.conversion.convert(parsed, classes, default_encoding=encoding or "utf-8")
        except (NotImplementedError, AssertionError, IndexError) as error:
            raise ValueError("it is no data frame that R saved") from error
    objects = saved if isinstance(saved, dict) else {"": saved}
    tables = {str(name): one for name, one in objects.items() if isinstance(one, pd.DataFrame)}
    if len(tables) != 1:
        held = f"several data frames ({listing(tables)})" if tables else "no data frame"
        raise DiariskError(f"it holds {held}. Save the cohort alone, with saveRDS")
    (table,) = tables.values()
    return table if table.index.dtype.kind in "iu" else table.rename_axis("row name")


def _floats(vector: Any) -> Any:
    return np.ma.filled(np.ma.asarray(vector).astype(float), np.nan)


def _haven_labelled(codes: Any, attributes: Mapping[str, Any]) -> Any:
    """A column that R read from SPSS or Stata keeps its value labels."""
    named = attributes["labels"]
    labels = dict(zip(named.to_numpy().tolist(), named.dim_0.to_numpy().tolist(), strict=True))
    return with_labels(pd.Series(codes), labels).array
