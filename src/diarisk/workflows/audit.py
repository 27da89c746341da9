"""`diarisk audit`, which is also how every study starts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk import progress
from diarisk.config.settings import Settings
from diarisk.data.audit.audit import audit
from diarisk.data.cohort.cohort import Cohort, build_cohort
from diarisk.data.findings import Finding, Severity, gravest_first
from diarisk.data.names import find, find_all, list_setting
from diarisk.data.reading.layout import with_clean_names
from diarisk.data.reading.reader import Source
from diarisk.data.reading.sources import dataset_name, read_source
from diarisk.data.translation import renamed_and_recoded
from diarisk.errors import DiariskError
from diarisk.files import write_json
from diarisk.tracking.registry import model_name
from diarisk.workflows.outputs import cohort_json, output_folder
from diarisk.workflows.overwriting import WouldReplaceError, check_folder


@dataclass(frozen=True, eq=False)
class Audited:
    name: str
    cohort: Cohort
    findings: list[Finding]

    @property
    def stops(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == Severity.STOP]

    def as_json(self) -> dict[str, Any]:
        cohort = self.cohort
        shared = cohort_json(
            cohort.counts, cohort.schema.weighting, cohort.schema.names, self.findings, cohort.exclusions
        )
        return shared | {
            "dataset": dataset_name(cohort.settings),
            "data_hash": cohort.data_hash,
            "leaky": cohort.leaky,
        }

    def claim(self, out: Path, verb: str, replace: bool) -> None:
        """Make sure that writing to `out` loses nothing."""
        if not replace:
            check_folder(out, verb, self.name, dataset_name(self.cohort.settings))

    def require_clear(self, out: Path, replace: bool) -> None:
        """Let a study begin in `out`, or end it. A stop is written there only if it replaces no study."""
        if not self.stops:
            return self.claim(out, "train", replace)
        try:
            self.claim(out, "audit", replace)
            write_json(out / "results.json", self.as_json())
            lines = [f"The audit stopped the study. All its findings are in {out / 'results.json'}."]
        except WouldReplaceError:
            lines = [f"The audit stopped the study. {out} is left as it was."]
        lines += [f"[{stop.code}] {stop.message} {stop.remedy}" for stop in self.stops]
        predictors = self.cohort.schema.names
        if len(leaks := [name for stop in self.stops for name in stop.columns if name in predictors]) > 1:
            dropped = find_all(self.cohort.settings.drop, self.cohort.table.columns, "data.drop")
            lines.append(f"To leave them all out: {list_setting('data.drop', [*dropped, *leaks])}")
        raise DiariskError("\n  ".join(lines))


def name_of(settings: Settings) -> str:
    return model_name(settings.name, dataset_name(settings.data))


def read_and_audit(settings: Settings, table: pd.DataFrame | None = None) -> Audited:
    with progress.step("Reading and auditing"):
        source = read_source(settings.data) if table is None else Source(with_clean_names(table), [])
        table, data = renamed_and_recoded(source.table, settings.data), settings.data
        if settings.validation.kind == "by_column":
            site = find(str(settings.validation.column), table.columns, "validation.column")
            kept = [
                name for name in find_all(data.predictors, table.columns, "data.predictors") if name != site
            ]
            data = replace(data, drop=[*data.drop, site], predictors=kept)
        cohort = build_cohort(table, data, settings.model.by)
        return Audited(name_of(settings), cohort, gravest_first([*audit(cohort), *source.findings]))


def run_audit(settings: Settings, table: pd.DataFrame | None = None) -> tuple[Audited, Path]:
    audited = read_and_audit(settings, table)
    if settings.data.score_items:
        from diarisk.evaluation.scores import point_scores

        point_scores(audited.cohort.table, settings.data, settings.score)  # refuses a misread item
    out = output_folder(settings.out, audited.name, "audit")
    audited.claim(out, "audit", settings.replace)
    write_json(out / "results.json", audited.as_json())
    return audited, out
