"""Figures pooled over sites."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, clinic

import diarisk
from diarisk.evaluation.pooling import pooled_over
from diarisk.evaluation.predictions import Predictions
from diarisk.evaluation.subgroups import labels_of


def test_sites_are_pooled_as_metafor_pools_them():
    table = pd.read_csv(ROOT / "tests/reference/survey.csv")
    expected = pd.read_csv(ROOT / "tests/reference/survey_expected.csv", index_col=0).iloc[:, 0]
    scored = Predictions.of(table.y.to_numpy(), table.risk.to_numpy(), 0.2)
    sites = labels_of(table.site, np.arange(len(table)), {}, always_levels=True)
    pooled = pooled_over(scored, sites, [])["observed_over_expected"]
    names = ("oe", "oe_low", "oe_high", "tau2", "oe_new_site_low", "oe_new_site_high")
    assert [*pooled.mean, pooled.tau2, *pooled.new_site] == pytest.approx(
        expected[[f"unweighted_site_{name}" for name in names]].tolist(), abs=1e-4
    )


def test_validation_by_site_gives_a_range_for_a_new_one(no_figures):
    table = clinic(1200).assign(site=list("ABCDE") * 240)
    overrides = [*QUICK, "validation=by_column", "validation.column=site"]
    internal = diarisk.train(table, "dm", name="a", model="logistic", overrides=overrides).results
    external = diarisk.validate("a/1", clinic(1200, 1).assign(site=[1, 2, 3, 4, 5] * 240))
    for found in (internal, external):
        auroc = found["pooled"]["site"]["auroc"]
        assert auroc["sites"] == 5
        assert auroc["new_site"][0] < found["metrics"]["auroc"]["value"] < auroc["new_site"][1]
