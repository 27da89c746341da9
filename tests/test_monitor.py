"""Alarms for batches that differ, and none for those that do not."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, command, results, succeed

import diarisk
from diarisk import DiariskError
from diarisk.data.cohort.periods import periods
from diarisk.evaluation.drift import alarms
from diarisk.tracking.store import open_store

FAULTS = {
    ("unit", "glucose"): lambda table: table.assign(glucose=table.glucose / 18),
    ("shift", "glucose"): lambda table: table.assign(glucose=table.glucose + 11.5),
    ("gaps", "glucose"): lambda table: table.assign(glucose=np.nan),
    ("heap", "bmi"): lambda table: table.assign(bmi=table.bmi.mask(table.index % 4 == 0, 29)),
    ("shape", "age"): lambda table: table.assign(age=52 + (table.age - 52) / 2.5),
    ("shift", "sex"): lambda table: table.assign(sex=table.sex.mask(table.index % 2 == 0, "male")),
    ("new-category", "smoking"): lambda table: table.assign(
        smoking=table.smoking.mask(table.index < 40, "vape")
    ),
    ("unreadable", "bmi"): lambda table: table.assign(bmi=["<15"] * 40 + table.bmi[40:].tolist()),
}


@pytest.fixture
def model(trained):
    return diarisk.load("clinic/2")


def raised(model, table, ids=None):
    return alarms(model, table, model.risks(model.schema.conform(table)), ids=ids)


def batch(rows, seed):
    return clinic(rows, seed).drop(columns="dm")


@pytest.mark.parametrize(("rows", "batches"), [(5, 60), (200, 60), (50_000, 3)])
def test_like_batches_seldom_raise_an_alarm(model, rows, batches):
    assert np.mean([bool(raised(model, batch(rows, seed))) for seed in range(1, batches + 1)]) < 0.05


def test_visits_of_one_patient_count_as_one(model):
    ids = np.repeat(np.arange(40).astype(str).astype(object), 8)
    visits = [batch(40, seed).iloc[ids.astype(int)] for seed in range(1, 41)]
    assert sum(bool(raised(model, table, ids)) for table in visits) < 2
    assert sum(bool(raised(model, table)) for table in visits) > 20


def test_a_case_control_sample_expects_its_population(no_figures):
    population = clinic(6000)
    sample = pd.concat([population[population.dm == 1][:1500], population[population.dm == 0][:500]])
    trained = diarisk.train(sample, "dm", model="logistic", prevalence=population.dm.mean(), overrides=QUICK)
    assert not raised(trained.model, batch(2000, 1))
    assert raised(trained.model, sample)


def test_a_rise_in_the_ineligible_is_an_alarm(no_figures):
    diarisk.train(clinic(600), "dm", name="a", model="logistic", where=["sex=female"], overrides=QUICK)
    recoded = batch(300, 2).assign(month="b", sex="F")
    found = diarisk.monitor("a/1", pd.concat([batch(300, 1).assign(month="a"), recoded]), date="month")
    assert [(one["period"], one["kind"]) for one in found["alarms"]] == [("b", "ineligible")]


@pytest.mark.parametrize("fault", FAULTS, ids="-".join)
def test_each_fault_is_caught_and_named(model, fault):
    for seed in range(1, 6):
        named = [(one.kind, one.predictor) for one in raised(model, FAULTS[fault](batch(500, seed)))]
        assert [one for one in named if one[1] == fault[1]] == [fault]


def test_an_alarm_says_how_far_the_risks_moved(model):
    usual = batch(1000, 1)
    shifted = FAULTS["shift", "glucose"](usual)
    before, after = model.predict(usual), model.predict(shifted)
    effect = next(one.effect for one in raised(model, shifted) if one.predictor == "glucose")
    assert effect.mean_risk == pytest.approx((after.risk - before.risk).mean(), abs=0.02)
    assert effect.flagged == pytest.approx(after.flagged.mean() - before.flagged.mean(), abs=0.03)


def test_dates_make_periods_of_a_useful_size():
    days = pd.Series(pd.date_range("2023-01-01", "2024-12-31"))
    assert list(periods(days.dt.strftime("%d/%m/%Y"))) == ["2023", "2024"]
    months = periods(pd.concat([days] * 8 + [pd.Series([pd.NaT])], ignore_index=True))
    assert [len(months[name]) for name in ("2023-01", "2024-02", "no date")] == [8 * 31, 8 * 29, 1]
    assert list(periods(pd.Series(["wave 2", "wave 1"] * 5))) == ["wave 1", "wave 2"]
    assert list(periods(pd.Series(years := ["2010-11", "2011-12", "2012-13"]))) == years
    with pytest.raises(DiariskError, match="neither dates"):
        periods(pd.Series(range(45300, 45500), name="serial"))


def test_runs_make_a_trend_and_an_alarm_sets_the_exit_code(trained):
    first = pd.concat([batch(300, 1).assign(seen="2024-01-15"), batch(300, 2).assign(seen="2024-02-15")])
    first.to_csv("winter.csv", index=False)
    batch(300, 3).assign(seen="2024-03-15", glucose=None).to_csv("march.csv", index=False)
    succeed("monitor", "clinic/1", "winter.csv", "--date", "seen")
    ran = command("monitor", "clinic/1", "march.csv", "--date", "seen", "--out", "out")
    assert (ran.code, "glucose is missing in 100% of rows" in ran.out) == (1, True)
    client, run = open_store().client, results("out")["run_id"]
    assert client.get_run(run).data.tags["model_version"] == "clinic/1"
    assert [one.step for one in client.get_metric_history(run, "mean_risk")] == [2]
    page = (trained / "out/report.html").read_text()
    assert all(month in page for month in ("2024-01", "2024-02", "2024-03"))
    for table, step in ((first[:300], 0), (batch(300, 4).assign(seen="2024-01-15"), 3)):
        run = diarisk.monitor("clinic/1", table, date="seen")["run_id"]
        assert [one.step for one in client.get_metric_history(run, "mean_risk")] == [step]


def test_outcomes_add_calibration_and_discrimination(trained):
    table = clinic(2400, 1).assign(year=np.repeat([2021, 2022, 2023], 800))
    table["dm"] = table.dm.map({1: "Diabetic", 0: "Healthy"})
    table.loc[table.year == 2022, "dm"] = table.dm[:800].to_numpy()
    table.loc[table.year == 2023, "dm"] = None
    found = diarisk.monitor("clinic/2", table, date="year")
    assert found["batches"][0]["metrics"] == diarisk.validate("clinic/2", table[:800])["metrics"]
    assert {(one["period"], one["kind"]) for one in found["alarms"]} == {
        ("2022", "calibration"),
        ("2022", "discrimination"),
    }
    assert [one["message"] for one in found["findings"]] == ["The outcomes of 2023 were not judged."]
