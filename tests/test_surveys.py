from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cohort_of, command, findings_of, on_file, results, succeed

from benchmarks.simulated_weights import SURVEY, surveyed
from diarisk import DiariskError
from diarisk.config.settings import ValidationSettings
from diarisk.evaluation.bootstrap import bootstrap, point_values
from diarisk.evaluation.metrics import TITLES
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.resampling import Resampling
from diarisk.evaluation.validation import plan

TABLE = pd.read_csv(ROOT / "tests/reference/survey.csv")
R = pd.read_csv(ROOT / "tests/reference/survey_expected.csv", index_col=0).value
DESIGN = {"weight": "weight", "cluster": "psu", "strata": "stratum"}
NAMED = [f"data.{key}={name}" for key, name in SURVEY.items()]


def scored(table=TABLE, **settings):
    cohort = cohort_of(table, "y", predictors=["risk"], repeats="together", **DESIGN | settings)
    weights = plan(cohort, ValidationSettings(), 0).weights
    return Predictions.of_sample(cohort.sample, weights, cohort.sample.values[:, 0], 0.2)


def errors(predictions):
    return dict(
        zip(TITLES, np.nanstd(bootstrap({"": [predictions]}, 4000, 0)[""].draws, axis=1), strict=True)
    )


def test_values_and_standard_errors_agree_with_r():
    predictions = scored()
    values, error = point_values(predictions), errors(predictions)
    assert (predictions.prevalence, values["auroc"]) == pytest.approx((R.prevalence, R.auroc), abs=1e-6)
    for name in ("sensitivity", "specificity", "brier", "calibration_slope"):
        assert values[name] == pytest.approx(R[name], abs=1e-6)
        assert error[name] == pytest.approx(R[f"{name}_se"], rel=0.1)
    assert error["net_benefit_treat_all"] * 0.8 == pytest.approx(R.prevalence_se, rel=0.1)


def linearised_error(table, among, hit):
    """Of a share in a subgroup, by the textbook's formula, in which every cluster has a total."""
    weight = table.weight * among
    residual = weight * (hit - np.average(hit, weights=weight)) / weight.sum()
    totals = residual.groupby([table.stratum, table.psu]).sum().groupby("stratum")
    return np.sqrt((totals.var() * totals.size()).sum())


def test_a_subgroup_that_is_absent_from_some_clusters_keeps_their_variance():
    table = TABLE.assign(part=(TABLE.psu == 1) | (TABLE.stratum % 5 == 0))
    expected = linearised_error(table, table.part & (table.y == 0), table.risk < 0.2)
    for predictions in (scored().where(table.part.to_numpy()), scored(table, where=["part=true"])):
        assert errors(predictions)["specificity"] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("absent", ["cluster", "strata"])
def test_clusters_or_strata_alone(absent):
    table = TABLE.assign(psu=2 * TABLE.stratum + TABLE.psu)
    same = table.assign(psu=range(len(table))) if absent == "cluster" else table.assign(stratum=0)
    expected = linearised_error(same, table.y == 0, table.risk < 0.2)
    assert errors(scored(table, **{absent: None}))["specificity"] == pytest.approx(expected, rel=0.1)


def test_strata_of_any_size_are_drawn_and_left_out_fairly():
    size = np.array([2, 9, 2, 9, 9, 3])
    resampling = Resampling(np.arange(6), np.array([5, 1, 5, 1, 1, 7]), size)
    (counts,) = resampling.counts(20_000, 0)
    assert (counts[0] + counts[2] == 2).all()
    for drawn in (counts, resampling.out_of_bag(counts)):
        assert drawn.mean(axis=1) == pytest.approx(1, abs=0.04)
    assert counts.var(axis=1) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"weight": TABLE.weight.mask(TABLE.index == 3, -1)}, r"weight\) is negative in 1 row"),
        ({"weight": TABLE.weight.mask(TABLE.index < 2)}, r"weight\) is missing in 2 rows"),
        ({"weight": TABLE.weight.astype(object).mask(TABLE.index == 3, "heavy")}, "not a plain number"),
        ({"weight": 0}, "0 in every row"),
        ({"psu": TABLE.psu.mask(TABLE.stratum == 4, 1)}, "one cluster, and an interval needs two: 4"),
        ({"psu": TABLE.psu.mask(TABLE.index == 3)}, r"cluster\) is missing in 1 row"),
    ],
)
def test_a_faulty_design_is_refused(change, words):
    with pytest.raises(DiariskError, match=words):
        scored(TABLE.assign(**change))


def test_rows_of_no_weight_are_in_the_flow_and_the_design_is_no_predictor():
    table = surveyed(10, 20, np.random.default_rng(0))[0].assign(wt=lambda rows: rows.wt * (rows.index >= 7))
    cohort = cohort_of(table, **SURVEY)
    assert [(one.reason, one.rows) for one in cohort.exclusions] == [("a weight of zero", 7)]
    assert not set(SURVEY.values()) & set(cohort.schema.names)
    assert cohort.data_hash == cohort_of(table.assign(wt=table.wt / 7), **SURVEY).data_hash
    assert cohort.data_hash != cohort_of(table.assign(wt=table.wt**2), **SURVEY).data_hash
    assert "few-clusters" in findings_of(table[table.stratum < 5], **SURVEY)
    assert "few-clusters" not in findings_of(table, **SURVEY)


def test_clusters_stay_on_one_side_of_a_split():
    cohort = cohort_of(surveyed(15, 30, np.random.default_rng(0))[0], **SURVEY)
    protocol, cluster = plan(cohort, ValidationSettings(), 0), cohort.sample.design.cluster
    assert "by cluster" in protocol.words
    assert not any(set(cluster[fold.train]) & set(cluster[fold.test]) for fold in protocol.folds)


@pytest.mark.usefixtures("no_figures")
def test_a_survey_from_training_to_the_gate():
    (table, _), (later, _) = (surveyed(15, 100, np.random.default_rng(seed)) for seed in (0, 1))
    table.to_csv("survey.csv", index=False)
    later.to_csv("later.csv", index=False)
    later.drop(columns=[*SURVEY.values()]).to_csv("bare.csv", index=False)
    ran = succeed("train", *on_file("survey.csv", *NAMED, "model=logistic", "out=out"))
    study, share = results("out"), np.average(table.dm, weights=table.wt)
    assert (study["rows"], study["events"], sum(study["confusion"].values())) == (3000, table.dm.sum(), 3000)
    assert study["prevalence"] == pytest.approx(share)
    assert study["metrics"]["observed_over_expected"]["value"] == pytest.approx(1, abs=0.03)
    assert study["metrics"]["sensitivity"]["value"] == pytest.approx(0.85, abs=0.03)
    assert f"the surveyed population, where {share:.1%}" in ran.out
    assert "30 clusters (psu) within 15 strata" in Path("out/report.html").read_text()

    succeed("validate", "survey/1", "later.csv", "--out", "later")
    assert results("later")["prevalence"] == pytest.approx(np.average(later.dm, weights=later.wt))
    assert "weighting-not-found" in succeed("validate", "survey/1", "bare.csv").out
    succeed("validate", "survey/1", "later.csv", "--weight", "", "--out", "plain")
    assert results("plain")["prevalence"] == pytest.approx(later.dm.mean())

    succeed("promote", "survey/1")
    succeed(
        "train", "-m", *on_file("survey.csv", *NAMED, "model=logistic", "sweep=logistic", "sweep.trials=2")
    )
    assert "Minus survey/" in succeed("compare", "survey/1", "survey/2").out
    assert "Log loss over the champion" in command("promote", "survey/2", "--on", "later.csv").out
    succeed("train", *on_file("survey.csv", "model=logistic"))
    assert "no paired figure" in succeed("compare", "survey/1", "survey/3").out
