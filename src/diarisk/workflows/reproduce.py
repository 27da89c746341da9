"""`diarisk reproduce`: the stages of conf/reproduce.yaml, and a page that sets their figures side by side."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from diarisk import progress
from diarisk.config.compose import compose, read_file
from diarisk.config.standalone import Published, ReproduceSettings, Stage
from diarisk.data.reading.sources import NotFetchedError
from diarisk.errors import DiariskError, listing, unknown
from diarisk.files import writable_folder, write_json, write_text
from diarisk.report.pages import page
from diarisk.workflows.arms import Row, ValidatedArm, external_rows, own_rows, paired_facts, run_arm
from diarisk.workflows.audit import read_and_audit
from diarisk.workflows.compute import workers
from diarisk.workflows.study import Study
from diarisk.workflows.train import tidied_store, train

_KEY_FIGURES = ("accuracy", "sensitivity", "specificity", "auroc", "log_loss")


def reproduce(out: Path, only: str | None = None) -> dict[str, Any] | None:
    """Run every stage and the summary, or only the one that is named. Gives the summary, if it was made."""
    settings = read_file("reproduce", ReproduceSettings)
    if only not in (None, "summary", *settings.stages):
        raise unknown("stage", only, [*settings.stages, "summary"])
    writable_folder(out)
    for name in progress.track([name for name in settings.stages if only in (None, name)], "Stages"):
        result = _run_stage(name, settings.stages[name], out / name)
        write_json(out / name / "stage.json", result)
        write_json(out / "metrics" / f"{name}.json", _figures(result))
    return _summarise(settings, out) if only in (None, "summary") else None


def _run_stage(name: str, stage: Stage, out: Path) -> dict[str, list[Any]]:
    result: dict[str, list[Any]] = {"audits": [], "rows": [], "facts": [], "skipped": []}

    @contextmanager
    def unless_not_fetched(what: str) -> Iterator[None]:
        try:
            yield
        except NotFetchedError as error:
            result["skipped"].append(f"{what}. {error}")

    for dataset in stage.audit:
        with unless_not_fetched(f"the audit of {dataset}"):
            result["audits"].append(
                {"dataset": dataset} | read_and_audit(compose([f"data={dataset}"])).as_json()
            )
    if stage.train:
        with unless_not_fetched(f"the full study of {name}"):
            study = train(replace(compose(stage.train), name=name, out=str(out), replace=True))
            result["facts"] += [(name, fact) for fact in _facts(study)]
    earlier: dict[str, ValidatedArm] = {}
    for arm in stage.arms:
        with unless_not_fetched(f"{arm.study}: {arm.model}"), workers(compose(arm.overrides).compute):
            validated = earlier[arm.model] = run_arm(tidied_store(), arm)
            result["rows"] += own_rows(validated)
            if arm.against:
                result["facts"] += [
                    (arm.study, fact) for fact in paired_facts(validated, earlier[arm.against])
                ]
            if arm.external:
                with unless_not_fetched(f"{arm.model} on {arm.external}"):
                    result["rows"] += external_rows(validated, arm.external)
    return result


def _facts(study: Study) -> Iterator[str]:
    yield f"Leading predictors by SHAP: {listing(list(study.results['shap'])[:5])}."
    for part in study.results["diagnostics"]:
        table = part["table"]
        if part["name"] == "chi_square":
            yield f"Leading predictors by chi-square: {listing(row['predictor'] for row in table[:5])}."
        elif part["name"] == "genetic":
            yield (
                f"Genetic selection on all {part['group']} rows kept: "
                f"{listing(row['predictor'] for row in table if row['kept'])}."
            )
        elif part["name"] == "imputation":
            yield (
                f"Imputation error (NRMSE): {table[0]['nrmse']:.2f}, against {table[1]['nrmse']:.2f} "
                "for the mean."
            )


def _figures(result: dict[str, list[Any]]) -> dict[str, Any]:
    """For `dvc metrics`: figures alone, with nothing that changes from run to run."""
    audits = {
        one["dataset"]: {"rows": one["rows"], "events": one["events"], "findings": len(one["findings"])}
        for one in result["audits"]
    }
    return audits | {
        " | ".join([row["patients"], row["model"], row["protocol"] + " (leaky)" * row["leaky"]]): {
            name: round(row["metrics"][name]["value"], 4) for name in _KEY_FIGURES
        }
        for row in result["rows"]
    }


def _summarise(settings: ReproduceSettings, out: Path) -> dict[str, Any]:
    files = [out / name / "stage.json" for name in settings.stages]
    if absent := [file.parent.name for file in files if not file.is_file()]:
        raise DiariskError(f"These stages have not run yet: {listing(absent)}. Run `diarisk reproduce`.")
    results = [json.loads(file.read_text(encoding="utf-8")) for file in files]
    audits, rows, facts, skipped = (
        [item for result in results for item in result[key]] for key in ("audits", "rows", "facts", "skipped")
    )
    studies = {}
    for name, study in settings.studies.items():
        ours = [*_published(study), *(row for row in rows if row["study"] == name)]
        order = list(dict.fromkeys(row["patients"] for row in ours))
        ours.sort(key=lambda row: order.index(row["patients"]))
        studies[name] = {
            "title": study.title,
            "note": study.note,
            "rows": ours,
            "facts": [fact for about, fact in facts if about == name],
        }
    summary = {"studies": studies, "audits": audits, "skipped": skipped}
    write_json(out / "reproduction.json", summary)
    write_text(out / "reproduction.html", page("reproduction", **summary))
    return summary


def _published(study: Published) -> Iterator[Row]:
    for row in study.rows:
        metrics = {
            name: {"value": row[name], "low": None, "high": None} for name in _KEY_FIGURES if name in row
        }
        yield {
            "patients": row["patients"],
            "model": row["model"],
            "protocol": "published",
            "leaky": False,
            "rows": None,
            "metrics": metrics,
        }
