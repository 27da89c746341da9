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
from diarisk.evaluation.bootstrap import estimate
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.external import other_cohort
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import labels_of
from diarisk.evaluation.validation import Protocol, plan, validate
from diarisk.models.crossfit import cross_fit
from diarisk.models.recipe import Composite
from diarisk.tracking.runs import running
from diarisk.tracking.store import Store
from diarisk.workflows.audit import audited
from diarisk.workflows.building import build_model
from diarisk.workflows.outputs import metrics_json
from diarisk.workflows.train import begin

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Ran:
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


def run_arm(store: Store, arm: Arm) -> Ran:
    settings = compose(arm.overrides)
    found = audited(settings)
    protocol = plan(found.cohort, settings.validation, settings.seed)
    with running(begin(store, settings, found, "reproduce")) as run:
        predictions = validate(build_model(settings), found.cohort, protocol)
        run.log_metrics(estimate([predictions["model"]]))
    return Ran(arm, settings, found.cohort, protocol, predictions)


def own_rows(ran: Ran) -> list[Row]:
    model, *members = ran.predictions.items()
    if ran.arm.learners:
        return [ran.row(scored, model=f"{name}, {ran.arm.model}") for name, scored in members]
    return [ran.row(model[1].where(rows[model[1].row]), patients=name) for name, rows in ran.parts()]


def external_rows(ran: Ran, dataset: str) -> list[Row]:
    """Each fold's model on another table: on all its rows, and on those that copy no training row."""
    settings, schema, sample = compose([f"data={dataset}"]).data, ran.cohort.schema, ran.cohort.sample
    other = other_cohort(
        read_source(settings).table, settings, schema, lambda rows: np.zeros(len(rows.usable)), None
    )
    values = other.rows.values[other.rows.usable]
    theirs, ours = (cell_prints(schema.columns, part).sum(axis=1) for part in (values, sample.values))
    blank = other.predictions(other.rows.usable, 0.5)
    scores = cross_fit(build_model(ran.settings), sample, ran.protocol.folds, partial(_risks, values))
    every, unseen = [], []
    for k, (fold, (risk, threshold)) in enumerate(zip(ran.protocol.folds, scores, strict=True)):
        every.append(
            replace(blank, risk=risk, repeat=blank.repeat + k, threshold=np.full(len(risk), threshold))
        )
        unseen.append(every[-1].where(~np.isin(theirs, ours[fold.train])))
    return [
        ran.row(
            Predictions.joined(every),
            patients=f"{dataset}, all rows",
            protocol="the study's: training rows included",
            leaky=True,
        ),
        ran.row(
            Predictions.joined(unseen),
            patients=f"{dataset}, unseen rows",
            protocol="leak-free: training rows left out",
        ),
    ]


def _risks(values: Array, model: Composite, _: Sample) -> tuple[Array, float]:
    return expit(model.log_odds(values)), model.threshold_


def paired_facts(ran: Ran, rival: Ran) -> Iterator[str]:
    ours, theirs = ran.predictions["model"], rival.predictions["model"]
    for name, rows in ran.parts():
        paired = compare([ours.where(rows[ours.row])], [theirs.where(rows[theirs.row])], 0.5)
        auroc, loss = paired.difference["auroc"], paired.difference["log_loss"]
        yield (
            f"{ran.arm.model.capitalize()} minus {rival.arm.model}, on {name}: AUROC {auroc:+.3f}, DeLong p "
            f"{paired.delong_p:.2g}, {_verdict(auroc.low > 0, auroc.high < 0)}; "
            f"log loss {loss:+.3f}, {_verdict(loss.high < 0, loss.low > 0)}."
        )


def _verdict(better: bool, worse: bool) -> str:
    return "better" if better else "worse" if worse else "no clear difference"
