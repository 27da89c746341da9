"""One arm of the reproduction: a model under a protocol, validated and logged but not registered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from diarisk.config.compose import compose
from diarisk.config.settings import Settings
from diarisk.config.standalone import Arm
from diarisk.data.cohort.cohort import Cohort
from diarisk.data.cohort.repeats import cell_prints
from diarisk.data.names import find
from diarisk.data.reading.sources import read_source
from diarisk.data.sample import Array, Sample
from diarisk.estimate import metrics_json
from diarisk.evaluation.bootstrap import estimate
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.other_cohort import other_cohort
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import labels_of
from diarisk.evaluation.validation import Protocol, plan, validate
from diarisk.models.crossfit import cross_fit
from diarisk.models.recipe import Composite
from diarisk.tracking.runs import running
from diarisk.tracking.store import Store
from diarisk.workflows.audit import read_and_audit
from diarisk.workflows.building import build_model
from diarisk.workflows.train import begin

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ValidatedArm:
    arm: Arm
    settings: Settings
    cohort: Cohort
    protocol: Protocol
    predictions: dict[str, Predictions]

    def row(self, scored: Predictions, **words: Any) -> Row:
        arm = self.arm
        row = {
            "study": arm.study,
            "patients": self.settings.data.name,
            "model": arm.model,
            "protocol": arm.protocol,
        }
        size = round(len(scored) / len(scored.repeats()))
        return (
            row
            | {"leaky": self.cohort.leaky, "rows": size, "metrics": metrics_json(estimate([scored]))}
            | words
        )

    def parts(self) -> Iterator[tuple[str, Array]]:
        """Everyone, then each sex if the arm asks: a name, and a mask over the cohort's rows."""
        yield str(self.settings.data.name), np.ones(len(self.cohort.sample), dtype=bool)
        if self.arm.by_sex:
            labels = labels_of(
                self.cohort.table[find(self.settings.data.sex, self.cohort.table.columns, "data.sex")],
                self.cohort.sample.groups,
                {},
            )
            yield from (
                (f"{self.settings.data.name}, {labels.names[code]}", labels.codes == code)
                for code in np.unique(labels.codes)
            )


def run_arm(store: Store, arm: Arm) -> ValidatedArm:
    settings = compose(arm.overrides)
    audited = read_and_audit(settings)
    protocol = plan(audited.cohort, settings.validation, settings.seed)
    with running(begin(store, settings, audited, "reproduce")) as run:
        predictions = validate(build_model(settings), audited.cohort, protocol)
        run.log_metrics(estimate([predictions["model"]]))
    return ValidatedArm(arm, settings, audited.cohort, protocol, predictions)


def own_rows(validated: ValidatedArm) -> list[Row]:
    model, *members = validated.predictions.items()
    if validated.arm.learners:
        return [validated.row(scored, model=f"{name}, {validated.arm.model}") for name, scored in members]
    return [
        validated.row(model[1].where(rows[model[1].row]), patients=name) for name, rows in validated.parts()
    ]


def external_rows(validated: ValidatedArm, dataset: str) -> list[Row]:
    """Each fold's model on another table: on all its rows, and on those that copy no training row."""
    settings, schema, sample = (
        compose([f"data={dataset}"]).data,
        validated.cohort.schema,
        validated.cohort.sample,
    )
    other = other_cohort(
        read_source(settings).table, settings, schema, lambda rows: np.zeros(len(rows.usable)), None
    )
    values = other.rows.values[other.rows.usable]
    theirs, ours = (cell_prints(schema.columns, part).sum(axis=1) for part in (values, sample.values))
    blank = other.predictions(other.rows.usable, 0.5)
    scores = cross_fit(
        build_model(validated.settings), sample, validated.protocol.folds, partial(_risks, values)
    )
    every, unseen = [], []
    for k, (fold, (risk, threshold)) in enumerate(zip(validated.protocol.folds, scores, strict=True)):
        every.append(
            replace(blank, risk=risk, repeat=blank.repeat + k, threshold=np.full(len(risk), threshold))
        )
        unseen.append(every[-1].where(~np.isin(theirs, ours[fold.train])))
    return [
        validated.row(
            Predictions.joined(every),
            patients=f"{dataset}, all rows",
            protocol="the study's: training rows included",
            leaky=True,
        ),
        validated.row(
            Predictions.joined(unseen),
            patients=f"{dataset}, unseen rows",
            protocol="leak-free: training rows left out",
        ),
    ]


def _risks(values: Array, trainer: Composite, _: Sample) -> tuple[Array, float]:
    return expit(trainer.fit_.model.log_odds(values)), trainer.fit_.threshold


def paired_facts(validated: ValidatedArm, rival: ValidatedArm) -> Iterator[str]:
    ours, theirs = validated.predictions["model"], rival.predictions["model"]
    for name, rows in validated.parts():
        paired = compare([ours.where(rows[ours.row])], [theirs.where(rows[theirs.row])], 0.5)
        auroc, loss = paired.difference["auroc"], paired.difference["log_loss"]
        yield (
            f"{validated.arm.model.capitalize()} minus {rival.arm.model}, on {name}: "
            f"AUROC {auroc:+.3f}, DeLong p {paired.delong_p:.2g}, "
            f"{_verdict(auroc.low > 0, auroc.high < 0)}; "
            f"log loss {loss:+.3f}, {_verdict(loss.high < 0, loss.low > 0)}."
        )


def _verdict(better: bool, worse: bool) -> str:
    return "better" if better else "worse" if worse else "no clear difference"
