"""Rows that may be one patient."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, QUICK, clinic, cohort_of, command, findings_of, on_file, results, succeed

import diarisk
from benchmarks import simulated
from diarisk.data.reading.reader import read_table
from diarisk.report.pages import page


def case(name):
    return read_table(CASES / name).table


def kept_together(cohort, patient):
    """The share of patients whose rows are all in one group."""
    return (
        pd.Series(cohort.sample.groups).groupby(np.asarray(patient)[cohort.positions]).nunique() == 1
    ).mean()


def test_visits_without_an_id_do_not_flatter(no_figures):
    succeed("train", *on_file(CASES / "visits_no_id.csv", "out=out"))
    found = results("out")
    assert "near-copies" in {finding["code"] for finding in found["findings"]}
    assert found["metrics"]["auroc"]["value"] < 0.77


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rows", "change", "each", "share"),
    [
        (120, 0.05, 2, 0.95),
        (800, 0.05, 2, 0.99),
        (800, 0.05, 20, 0.95),
        (800, 0.3, 4, 0.5),
        (6000, 0.05, 3, 0.99),
    ],
)
def test_near_copies_are_grouped(rows, change, each, share, seed):
    table = simulated.visits(rows, np.random.default_rng(seed), change, each)
    cohort = cohort_of(table.drop(columns="patient"))
    assert kept_together(cohort, table.patient) >= share
    assert np.bincount(cohort.sample.groups).max() <= 5 * each


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table, rng: table.assign(glucose=rng.permutation(table.glucose)),
        lambda table, rng: table.assign(visit=table.groupby("patient").cumcount()),
        lambda table, rng: table.assign(sbp=table.sbp.mask(rng.random(len(table)) < 0.2)),
        lambda table, rng: table[(table.patient < 30) | ~table.patient.duplicated()],
    ],
    ids=["a column measured anew", "a visit counter", "gaps", "few patients came twice"],
)
def test_near_copies_are_found_behind_other_differences(spoil):
    rng = np.random.default_rng(0)
    table = spoil(simulated.visits(800, rng), rng)
    cohort = cohort_of(table.drop(columns="patient"))
    twice = table.patient.duplicated(keep=False).mean()
    assert 1 - kept_together(cohort, table.patient) < 0.05 * twice


def test_a_fine_measurement_that_never_changes_groups_the_visits_and_stays_a_predictor():
    rng = np.random.default_rng(0)
    table = simulated.visits(600, rng, change=0.5)
    cohort = cohort_of(
        table.assign(score=rng.normal(size=300).round(6)[table.patient]).drop(columns="patient")
    )
    assert (kept_together(cohort, table.patient), cohort.schema.names[-1]) == (1, "score")


def test_known_visits_are_no_near_copies_and_a_leaky_protocol_says_that_it_is():
    table = simulated.visits(600, np.random.default_rng(0))
    assert cohort_of(table, id="patient").sample.patients == 300
    leaky = cohort_of(table.drop(columns="patient"), repeats="leaky")
    assert (leaky.sample.patients, leaky.leaky) == (600, True)


@pytest.mark.parametrize("name", ["chart", "RANDID", "folio", "病历号"])
def test_an_id_is_known_by_its_behaviour(name):
    table = case("visits_odd_id.csv").rename(columns={"chart": name})
    cohort = cohort_of(table)
    assert (cohort.schema.id, cohort.sample.patients, len(cohort.schema.names)) == (name, 300, 6)
    assert kept_together(cohort, table[name]) == 1


@pytest.mark.parametrize(
    "spell",
    [
        lambda k: k,
        lambda k: 1000 * (k % 4) + k,
        lambda k: 7 * k**3,
        lambda k: (31_131 + k) / 1000,
        "Dr {}".format,
    ],
    ids=["counting", "by site", "skewed", "with a point", "text"],
)
def test_ids_of_few_patients_with_many_visits(spell):
    table = simulated.visits(600, np.random.default_rng(0), change=0.6, each=20)
    cohort = cohort_of(table.assign(x=table.patient.map(spell)).drop(columns="patient"))
    assert ("x" in cohort.schema.names, kept_together(cohort, table.patient)) == (False, 1)


def test_other_columns_neither_chain_known_patients_together_nor_pass_for_their_ids():
    rng = np.random.default_rng(0)
    table = simulated.visits(900, rng, change=0.3, each=3)
    months = rng.integers(1, 400, 300)[table.patient] + 400 * (rng.random(900) < 0.15)
    cohort = cohort_of(
        table.assign(x=months, futime=rng.integers(30, 4000, 300)[table.patient]), id="patient"
    )
    assert (cohort.sample.patients, cohort.schema.names[-2:]) == (300, ["x", "futime"])


def test_a_running_number_written_with_a_point_among_decimal_commas():
    table = clinic().sort_values("dm").assign(x=[f"{31_131 + 2 * k:,}".replace(",", ".") for k in range(300)])
    table.to_csv("a.csv", sep=";", decimal=",", index=False)
    assert "x" not in cohort_of(read_table(Path("a.csv")).table).schema.names


@pytest.mark.parametrize("seed", range(5))
def test_measurements_with_large_whole_numbers_are_no_ids(seed):
    rng = np.random.default_rng(seed)
    table = clinic(200, seed).assign(
        platelets=rng.normal(260_000, 45_000, 200).round(),
        income=rng.lognormal(10.5, 0.6, 200).round(),
        birth_weight=rng.normal(3400, 500, 200).round(),
        x=rng.integers(7000, 30_000, 200),
        age=np.sort(rng.uniform(20, 80, 200).round(3)),
    )
    assert len(cohort_of(table).schema.names) == 9


def test_a_column_that_is_no_predictor_cannot_hide_a_copy():
    table = case("copies_behind_a_number.csv")
    skewed = table.assign(No_Pation=np.random.default_rng(0).permutation(400) ** 3)
    counted = table.drop(columns="No_Pation").assign(visit=table.groupby(list(table)[1:]).cumcount())
    for cohort in (cohort_of(table), cohort_of(skewed), cohort_of(counted, drop=["visit"])):
        assert cohort.sample.values.shape == (300, 6)


def test_copies_of_coarse_answers_are_found_behind_a_dropped_counter():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((250, 13)) < 0.4).add_prefix("q").rename(columns={"q0": "dm"})
    twice = pd.concat([table.assign(visit=1), table.assign(visit=2)], ignore_index=True)
    assert len(cohort_of(twice, drop=["visit"]).sample) == len(table.drop_duplicates())


def test_strangers_who_agree_on_a_few_related_predictors_are_no_copies():
    table = simulated.skewed(5000, np.random.default_rng(0)).dropna(subset=["height", "weight"])
    table = table.assign(bmi=(table.weight / table.height**2).round(1))
    assert len(cohort_of(table, predictors=["height", "weight", "bmi"]).sample) == len(table)


def test_merged_ids_hold_in_every_row_and_rows_without_one_get_a_finding():
    table = case("merged_ids.xlsx")
    assert cohort_of(table, id="patient").sample.patients == 200
    assert "rows-without-id" not in findings_of(table, id="patient")
    visits = simulated.visits(600, np.random.default_rng(0), change=0.6, each=3).sort_values("patient")
    unmerged = visits.assign(patient=visits.patient.mask(visits.patient.duplicated()))
    assert kept_together(cohort_of(unmerged, id="patient"), visits.patient) == 1
    strangers = clinic().assign(patient=[None if k % 3 else k for k in range(300)])
    assert findings_of(strangers, id="patient")["rows-without-id"] == ["patient"]
    assert cohort_of(strangers, id="patient").sample.patients == 300


def test_patients_without_values_are_no_copies():
    table = case("no_predictor_values.csv")
    cohort = cohort_of(table)
    assert [(one.reason, one.rows) for one in cohort.exclusions] == [("no predictor values", 60)]
    assert len(cohort_of(table.assign(sex=table.sex.replace("", "F"))).sample) == 460


def stored_text():
    files = [file for file in Path().rglob("*") if file.suffix in (".html", ".json", ".yaml", ".db")]
    return re.sub('base64,[^"]*', "", "".join(file.read_text(errors="ignore") for file in files))


@pytest.mark.parametrize("told", [["data.id=patient"], ["data.drop=[patient]"]])
def test_names_are_identifiers_and_are_printed_nowhere(no_figures, told):
    ran = succeed("train", *on_file(CASES / "names.csv", "model=logistic", "out=out", *told))
    refused = command("audit", *on_file(CASES / "names.csv", "data.where=[full_name=x]"))
    assert "full_name" not in results("out")["predictors"]
    printed = ran.out + refused.err + stored_text() + page("calculator", model=diarisk.load("names/1"))
    assert not [
        name for name in case("names.csv").full_name.unique() if name.casefold() in printed.casefold()
    ]


def test_a_level_of_under_five_patients_is_scored_and_never_quoted(no_figures):
    patient = np.arange(600) // 2
    site = np.select([patient < 4, patient < 6, patient < 11], ["Zyxton", "Qwerby", "Hull"], "Leeds")
    table = clinic(600).assign(patient=patient, site=site)
    model = diarisk.train(table, "dm", id="patient", model="logistic", overrides=QUICK).model
    assert model.schema.columns[-1].levels == ("Hull", "Leeds", "(rare)")
    scored = model.predict(table.iloc[[0] * 4].assign(site=["ZYXTON", "Qwerby", "(rare)", "York"]))
    assert scored.risk.tolist()[:3] == [scored.risk.iloc[0]] * 3
    assert scored.risk.notna().tolist() == [True, True, True, False]
    printed = stored_text() + page("calculator", model=model) + repr(model.schema) + "".join(scored.note)
    assert not re.search("zyxton|qwerby", printed, re.IGNORECASE)
