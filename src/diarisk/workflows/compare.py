"""`diarisk compare`: models ranked by log loss, with paired differences where the patients are the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from diarisk.evaluation.comparison import Comparison, compare, same_rows
from diarisk.evaluation.evidence import Evidence
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import load
from diarisk.tracking.runs import Run
from diarisk.tracking.store import store_exists, store_to_read


@dataclass(frozen=True, eq=False)
class Entry:
    """`against_best` is this model minus the first of its table. `evidence` is None if it was not kept."""

    model: Predictor
    evidence: Evidence | None
    against_best: Comparison | None = None


def same_patients(a: Evidence | None, b: Evidence | None) -> bool:
    return (
        a is not None
        and b is not None
        and a.patients_hash == b.patients_hash
        and same_rows(a.candidates[0], b.candidates[0])
    )


def compare_models(models: Sequence[str]) -> list[list[Entry]]:
    """A ranking for each set of patients. Net benefit is compared at the best model's threshold."""
    predictors = sorted(map(load, models), key=lambda predictor: predictor.card.metrics["log_loss"].value)
    store = store_to_read() if store_exists() else None
    rankings: list[list[Entry]] = []
    for predictor in predictors:
        evidence = Run(store, predictor.card.run_id).evidence() if store else None
        ranking = next(
            (ranking for ranking in rankings if same_patients(ranking[0].evidence, evidence)), None
        )
        if ranking and evidence and (best := ranking[0].evidence):
            ranking.append(
                Entry(
                    predictor,
                    evidence,
                    compare(evidence.candidates, best.candidates, ranking[0].model.threshold),
                )
            )
        else:
            rankings.append([Entry(predictor, evidence)])
    return rankings
