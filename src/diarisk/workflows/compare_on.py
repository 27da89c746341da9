"""`diarisk compare --on`: models and point scores on one cohort that none has seen. It logs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from diarisk.data.cohort.flow import Counts
from diarisk.data.findings import Finding
from diarisk.data.weighting import Weighting
from diarisk.errors import DiariskError
from diarisk.evaluation.external import findings_on, why_too_few
from diarisk.evaluation.head_to_head import HeadToHead, head_to_head, in_common
from diarisk.evaluation.scores import ScoreResult, beside_model
from diarisk.files import write_json, write_text
from diarisk.report import comparison_plots, prose, style
from diarisk.report.pages import page
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import Model, load
from diarisk.workflows.compare import evidence_of
from diarisk.workflows.outputs import claimed_folder, cohort_json, head_to_head_json, scores_json
from diarisk.workflows.validate import points_of, scored_by
from diarisk.workflows.visiting import Visit


@dataclass(frozen=True, eq=False)
class ComparedOn:
    paired: HeadToHead
    scores: list[ScoreResult]
    weighting: Weighting
    findings: list[Finding]
    out: Path
    results: dict[str, Any]


def compare_on(
    models: Sequence[Model], visit: Visit, out: str | Path | None = None, replace_out: bool = False
) -> ComparedOn:
    """The first model is the reference. Only rows that every model can be judged on are used."""
    site, predictors = visit.read(), _by_label(models, visit)
    cohorts = [
        scored_by(one, evidence, site)
        for one, evidence in zip(predictors.values(), evidence_of(predictors.values()), strict=True)
    ]
    common = in_common(cohorts, [cohort.judged for cohort in cohorts])
    first, rows, (label, reference) = cohorts[0], common[0], next(iter(predictors.items()))
    if not first.enough(rows):
        fewest = int(np.argmin([cohort.judged.sum() for cohort in cohorts]))
        raise DiariskError(f"{list(predictors)[fewest]}: {why_too_few(cohorts[fewest], common[fewest])}")
    out = claimed_folder(out, "compare", label.split("/")[0], site.name, replace_out)
    each = list(zip(predictors.items(), cohorts, common, strict=True))
    paired = head_to_head(
        {name: cohort.predictions(own, model.threshold) for (name, model), cohort, own in each}
    )
    points, findings = points_of(reference, first, rows)
    scores = [beside_model(one, [paired.scored[label]], 1000, 0) for one in points]
    findings = list(
        dict.fromkeys([*(one for _, cohort, own in each for one in findings_on(cohort, own)), *findings])
    )
    counts = Counts.of(first.sample.ending[rows])
    exclusions = first.exclusions(first.unfit | {"another model cannot be judged on it": np.asarray(~rows)})
    results = cohort_json(counts, first.weighting, reference.schema.names, findings, exclusions)
    results |= {"command": "compare", "dataset": site.name, "model": label, "scores": scores_json(scores)}
    results |= head_to_head_json(paired)
    pictures = style.render(comparison_plots.drawings(paired, points), prose.footnote(first.weighting))
    content = {"paired": paired, "scores": scores, "findings": findings, "pictures": pictures}
    flow = {"exclusions": exclusions, "counts": counts, "weighting": first.weighting}
    write_text(out / "report.html", page("comparison", dataset=site.name, **content, **flow))
    style.save(pictures, out / "figures")
    write_json(out / "results.json", results)
    return ComparedOn(paired, scores, first.weighting, findings, out, results)


def _by_label(models: Sequence[Model], visit: Visit) -> Mapping[str, Predictor]:
    """Two folders may hold models of one name."""
    predictors: dict[str, Predictor] = {}
    for model in models:
        predictor = load(model, visit.waive)
        if all(one.card.run_id != predictor.card.run_id for one in predictors.values()):
            label = predictor.label
            predictors[f"{label} ({len(predictors) + 1})" if label in predictors else label] = predictor
    return predictors
