"""A study, and its analysis from an audited cohort to figures, which touches no store and no file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from diarisk import progress
from diarisk.config.settings import Settings
from diarisk.data.audit.sites import SITE_FINDING
from diarisk.data.findings import Finding
from diarisk.data.names import find, find_all
from diarisk.data.sample import Array
from diarisk.data.weights import drawn_rows
from diarisk.evaluation.bootstrap import Metrics
from diarisk.evaluation.diagnostics import Diagnostic, diagnose
from diarisk.evaluation.evaluation import Evaluation, evaluate
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.scores import point_scores
from diarisk.evaluation.subgroups import Labels, labels_of, subgroup_labels
from diarisk.evaluation.validation import Protocol, plan, validate, validate_and_fit
from diarisk.explain.overview import Overview, overview
from diarisk.models.centres import typical_rows
from diarisk.models.panel import seeded
from diarisk.models.recipe import Recipe
from diarisk.models.summary import Fit
from diarisk.report import cohort_plots, explanation_plots, performance_plots
from diarisk.report.prose import PLAIN_LOGISTIC, footnote
from diarisk.report.style import Picture, render
from diarisk.scoring.predictor import Predictor
from diarisk.workflows.audit import Audited
from diarisk.workflows.building import build_model, build_recipe, learner


@dataclass(frozen=True, eq=False)
class Study:
    """A finished study.

    Attributes
    ----------
    version : str
        The registered model, such as `pima/3`.
    run_id : str
        Its MLflow run.
    out : Path
        The folder with the report and `results.json`.
    model : Predictor
    metrics : dict of name to Estimate
        The validated figures, each with `value` and its 95% limits, `low` and `high`.
    learners : dict of name to metrics
        The same for each base learner.
    findings : list of Finding
        What the audit found.
    results : dict
        What `results.json` holds.
    """

    version: str
    run_id: str
    out: Path
    model: Predictor = field(repr=False)
    metrics: Metrics = field(repr=False)
    learners: dict[str, Metrics] = field(repr=False)
    findings: list[Finding] = field(repr=False)
    results: dict[str, Any] = field(repr=False)

    @property
    def threshold(self) -> float:
        return self.model.threshold


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that a study computes, before any of it is recorded."""

    protocol: Protocol
    fit: Fit
    background: Array
    labels: dict[str, Labels]
    evaluation: Evaluation
    blank_costs: pd.DataFrame
    overview: Overview
    diagnostics: list[Diagnostic]
    pictures: dict[str, Picture]


def analyse(settings: Settings, audited: Audited, beaten: Sequence[Predictions] = ()) -> Analysis:
    """`beaten` holds the predictions of the other trials, if these settings won a sweep."""
    cohort, seed = audited.cohort, settings.seed
    sample, columns = cohort.sample, cohort.schema.columns
    protocol = plan(cohort, settings.validation, seed)
    labels = subgroup_labels(cohort.table, cohort.settings, sample.groups)
    sites = [finding.columns[0] for finding in audited.findings if finding.code == SITE_FINDING]
    for name in filter(None, (settings.model.by, settings.validation.column, *sites)):
        name = find(name, cohort.table.columns, "validation.column")
        labels[name] = labels_of(cohort.table[name], sample.groups, settings.data.bands, always_levels=True)
    left_out = find_all(list(filter(None, [settings.validation.column])), labels, "validation.column")
    points = point_scores(cohort.table, cohort.settings, settings.score)
    metas = {name: seeded(learner(settings, name), seed) for name in settings.model.compare_metas}

    validated = validate_and_fit(build_model(settings), cohort, protocol)
    predictions, fit, recipe = validated.predictions, validated.fit, build_recipe(settings)
    if "logistic" not in recipe.learners or settings.model.by or recipe.steps:
        plain = Recipe(threshold=recipe.threshold, prevalence=settings.data.prevalence, random_state=seed)
        simple = validate(plain, cohort, protocol)["logistic"]
        predictions[PLAIN_LOGISTIC] = simple.with_benefit_at(predictions["model"].threshold)
    with progress.step("Bootstrapping"):
        candidates = {name: [scored] for name, scored in predictions.items()} | {
            "model": [predictions["model"], *beaten]
        }
        evaluation = evaluate(
            candidates, labels, points, settings.validation.resamples, seed, sites, sample.follow_up, left_out
        )
    with progress.step("Explaining"):
        population = sample.rows(drawn_rows(sample.weight))
        background = typical_rows(population, settings.explain.background)
        explained = overview(fit.model, columns, population.values, background, settings.explain, seed)
        diagnostics = diagnose(fit.summary, recipe, sample, metas)
    split = min(labels.values(), key=lambda grouping: len(grouping.names), default=None)
    shown = drawn_rows(protocol.weights.outcome, sample.y)
    split = split and Labels(split.names, split.codes[shown])
    pictures = render(
        cohort_plots.drawings(sample.rows(shown), columns, explained.whole.ranking, split, fit.summary)
        | performance_plots.drawings(evaluation, fit.threshold, cohort.leaky)
        | explanation_plots.drawings(explained, columns),
        footnote(cohort.schema.weighting),
    )
    return Analysis(
        protocol, fit, background, labels, evaluation, validated.blank_costs, explained, diagnostics, pictures
    )
