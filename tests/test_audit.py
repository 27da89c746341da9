import re
import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, ROOT, clinic, cohort_of, command, findings_of, on_file, results, succeed

import diarisk
from benchmarks import simulated
from diarisk.data.audit.audit import audit, riley
from diarisk.data.findings import SEVERITIES

TABLE = clinic(1500)
GLUCOSE = clinic(1500, 1).glucose
RNG = np.random.default_rng(1)
MOST = TABLE.dm.astype(bool) & (RNG.random(1500) < 0.7)
SOME = TABLE.dm.astype(bool) & (np.arange(1500) % 4 == 0)


@pytest.mark.parametrize(
    ("code", "column"),
    [
        ("gives-outcome-away", TABLE.dm),
        ("gives-outcome-away", MOST),
        ("gives-outcome-away", np.where(MOST, RNG.uniform(6.5, 12, 1500), RNG.uniform(4, 6.4, 1500))),
        ("gives-outcome-away", np.where(MOST, RNG.choice(list("abcdef"), 1500), "none")),
        ("missingness-gives-outcome-away", np.where(TABLE.dm == 1, np.nan, RNG.random(1500))),
        ("missingness-gives-outcome-away", np.where(MOST, np.nan, RNG.random(1500))),
        ("gives-outcome-away", SOME),
        ("gives-outcome-away", SOME * RNG.choice([500, 850, 1000], 1500)),
        ("gives-outcome-away", SOME | (np.arange(1500) < 3)),
        (
            "missingness-follows-outcome",
            np.where(RNG.random(1500) < 0.2 + 0.15 * TABLE.dm, np.nan, RNG.random(1500)),
        ),
        ("strong-predictor", RNG.normal(1.7 * TABLE.dm)),
        ("impossible-zeros", GLUCOSE.mask(RNG.random(1500) < 0.05, 0)),
        ("sentinel-code", GLUCOSE.mask(RNG.random(1500) < 0.05, 999)),
        ("sentinel-code", clinic(1500, 1).age.mask(RNG.random(1500) < 0.05, -1)),
        ("heavy-missingness", GLUCOSE.mask(RNG.random(1500) < 0.6)),
        ("constant-column", 3),
        ("constant-column", np.nan),
    ],
)
def test_each_fault_is_found_and_nothing_else(code, column):
    assert findings_of(TABLE.assign(x=column)) == {code: ["x"]}


@pytest.mark.parametrize("name", ["HbA1c", "diabetes_medication", "AgeAtDiagnosis", "metformin"])
def test_suspicious_names_warn(name):
    assert findings_of(TABLE.rename(columns={"age": name})) == {"suspicious-name": [name]}


def test_a_copy_of_the_label_stops_even_a_small_study():
    table = clinic(50)
    assert findings_of(table.assign(x=table.dm))["gives-outcome-away"] == ["x"]


@pytest.mark.parametrize("seed", range(10))
def test_noise_stops_nothing(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows := rng.choice([40, 400]), 30))).mask(
        rng.random((rows, 30)) < 0.2
    )
    table = table.assign(
        site=rng.integers(rows // 5, size=rows).astype(str), dm=np.arange(rows) < max(12, rows // 20)
    )
    assert all(SEVERITIES[code] != "stop" for code in findings_of(table, categorical=["site"]))


def test_repeats_with_conflicting_outcomes():
    flipped = TABLE.head(30).assign(dm=1 - TABLE.dm)
    assert set(findings_of(pd.concat([TABLE, flipped, TABLE.tail(30)]))) == {
        "repeated-rows",
        "conflicting-repeats",
    }


def test_riley_matches_the_worked_example():
    assert riley(24, 0.174, 0.288) == (623, 662, 221)
    assert "few-events" in findings_of(clinic(150))


def test_a_stopped_study_writes_its_results_and_registers_nothing(workspace, no_figures):
    TABLE.assign(treated=MOST).to_csv("a.csv", index=False)
    for verb in ("audit", "train"):
        ran = command(verb, *on_file("a.csv", f"out={verb}"))
        assert ran.code == 2
        assert "data.drop=[treated]" in ran.out + ran.err
        assert results(verb)["findings"][0]["severity"] == "stop"
    assert not (workspace / "mlruns").exists()
    assert command("audit", *on_file("a.csv", "out=kept", "data.accept=[TREATED]")).code == 0
    assert results("kept")["findings"][0]["code"] == "accepted-giveaway"


def test_the_docs_give_every_code_with_its_severity():
    entries = re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", (ROOT / "docs/audit.md").read_text(), re.MULTILINE)
    assert dict(entries) == SEVERITIES


def messages(table, **settings):
    return {finding.code: finding.message for finding in audit(cohort_of(table, **settings))}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [100, 1000])
@pytest.mark.parametrize("make", simulated.CLEAN)
def test_clean_cohorts_keep_their_rows_and_columns_and_stop_nothing(make, rows, seed):
    table = make(rows, np.random.default_rng(seed))
    cohort = cohort_of(table)
    assert (cohort.sample.patients, len(cohort.schema.names)) == (len(table), (table.nunique() > 1).sum() - 1)
    assert [finding for finding in audit(cohort) if finding.severity == "stop"] == []


FOLLOW_UP = pd.read_csv(CASES / "follow_up.csv")
DAYS = FOLLOW_UP.columns[-1]


@pytest.mark.parametrize("name", [DAYS, "x", "rtime"])
def test_follow_up_is_known_by_its_behaviour(name):
    assert findings_of(FOLLOW_UP.rename(columns={DAYS: name})) == {"known-only-afterwards": [name]}


@pytest.mark.parametrize(
    "name",
    [
        *(
            "year_of_followup",
            "pyears",
            "futime",
            "TIMEDTH",
            "fu_months",
            "time_to_dm",
            "time",
            "person-years",
        ),
        *(
            "Nachbeobachtungszeit",
            "años de seguimiento",
            "随访时间",
            "DEATH",
            "t2d_time",
            "alive",
            "vital_status",
            "fallecido",
        ),
    ],
)
def test_follow_up_that_says_nothing_of_the_outcome_is_known_by_its_name(name):
    times = np.random.default_rng(0).uniform(0.5, 12, 1500).round(1)
    assert findings_of(TABLE.assign(**{name: times})) == {"known-only-afterwards": [name]}


@pytest.mark.parametrize(
    "name",
    [
        "years_smoking",
        "sleep duration",
        "time_to_clinic",
        "screen_time",
        "father_died",
        "prior_follow_up_visits",
        "fam_hx_cardiac_death",
        "pack years",
    ],
)
def test_what_is_known_at_baseline_stays(name):
    times = np.random.default_rng(0).uniform(0.5, 12, 1500).round(1) + 2 * TABLE.dm
    assert "known-only-afterwards" not in findings_of(TABLE.assign(**{name: times.clip(upper=12)}))


def test_follow_up_from_the_first_month_under_no_name_mostly_gets_a_finding():
    found = [findings_of(simulated.follow_up(3000, np.random.default_rng(seed))) for seed in range(10)]
    assert sum("known-only-afterwards" in one or "possible-follow-up" in one for one in found) >= 8


def test_the_stop_gives_one_setting_that_ends_it():
    FOLLOW_UP.assign(died=np.arange(1500) % 9 == 0).to_csv("a.csv", index=False)
    ran = command("train", *on_file("a.csv", "data.drop=[chol]"))
    setting = re.findall(r"data\.drop=\[.*?\]", ran.err)[-1]
    succeed("audit", *on_file("a.csv", "out=out", *shlex.split(setting)))
    assert results("out")["predictors"] == ["age", "sex", "bmi", "glucose", "sbp"]
    assert [finding["code"] for finding in results("out")["findings"]] == ["unequal-follow-up"]


def test_a_level_that_only_cases_have_stops_unless_it_is_rare_and_the_cohort_small():
    table = pd.read_csv(CASES / "drug_after_diagnosis.csv")
    assert "(30%) and 0 of 897" in messages(table)["gives-outcome-away"]
    assert "missingness-gives-outcome-away" in findings_of(
        table.assign(drug_x=table.drug_x.map({1: "ticked"}))
    )
    small = table.head(150).assign(drug_x=lambda table: table.drug_x * (table.drug_x.cumsum() <= 6))
    assert set(findings_of(small)) == {"few-events"}


def test_gaps_that_follow_the_outcome_stop_with_both_shares():
    table = pd.read_csv(CASES / "gaps_follow_the_outcome.csv")
    assert re.search(r"\(18%\).*\(62%\)", messages(table)["missingness-gives-outcome-away"])
    worded = table.assign(
        sbp=pd.cut(table.sbp, [0, 130, 300], labels=["low", "high"]).astype(object).fillna("Unknown")
    )
    assert "missingness-gives-outcome-away" in findings_of(worded)


def test_a_symptom_that_is_ticked_or_left_blank_is_no_gap():
    ticked = np.where(RNG.random(1500) < 0.2 + 0.4 * TABLE.dm, "x", None)
    assert set(findings_of(TABLE.assign(thirst=ticked))) == {"heavy-missingness"}


def test_visits_of_a_few_patients_are_no_evidence_of_a_giveaway():
    table = simulated.visits(1200, np.random.default_rng(0), change=0.3, each=12)
    rare = table.patient.isin(table.patient[table.dm == 1].unique()[:5])
    assert "gives-outcome-away" not in findings_of(table.assign(x=rare), id="patient")


@pytest.mark.parametrize(
    ("name", "codes", "settings"),
    [
        ("site", "ABC", {}),
        ("x", "ABC", {}),
        ("x", [2, 1, 3], {}),
        ("Zentrum", [1, 2, 3], {"drop": ["Zentrum"]}),
    ],
)
def test_a_site_that_holds_the_cases(name, codes, settings):
    table = pd.read_csv(CASES / "site_holds_the_cases.csv")
    table[name] = table.pop("site").map(dict(zip("ABC", codes, strict=True)))
    assert findings_of(table, **settings) == {"site-holds-the-cases": [name]}


def test_slips_neither_move_the_fit_nor_widen_what_is_scored():
    table = pd.read_csv(CASES / "typing_slips.csv")
    cohort, blanked = (
        cohort_of(table),
        cohort_of(table.assign(bmi=table.bmi.where(table.bmi.between(10, 100)))),
    )
    assert "1.2, 574.1" in messages(table)["typing-slip"]
    assert (cohort.data_hash, cohort.schema) == (blanked.data_hash, blanked.schema)
    assert not cohort.schema.conform(table.head(1).assign(bmi=250)).usable[0]
    assert cohort_of(table, ranges={"bmi": [1, 600]}).schema.columns[2].seen == (1.2, 574.1)


@pytest.mark.parametrize("slips", [[280, 310, 295], [2.8], [-28], [999] * 100])
def test_other_slips(slips):
    table = TABLE.fillna({"bmi": 29}).assign(change=RNG.normal(0, 2, 1500).round(1))
    table.loc[: len(slips) - 1, "bmi"] = slips
    table.loc[0, "change"] = -150
    assert np.isnan(cohort_of(table).sample.values[:, [1, 5]]).sum(axis=0).tolist() == [len(slips), 1]


def test_the_sickest_patients_keep_their_values_and_do_not_hide_a_slip():
    rng = np.random.default_rng(0)
    table = clinic(200).fillna({"bmi": 29})
    table = table.assign(creatinine=rng.normal(0.9, 0.15, 200).round(2), eGFR=rng.normal(90, 12, 200).round())
    table.loc[:2, ["bmi", "glucose", "creatinine", "eGFR"]] = [
        [95, 420, 6.8, 8],
        [274, 510, 8.9, 12],
        [312, 90, 88, 90],
    ]
    assert np.argwhere(np.isnan(cohort_of(table, drop=["smoking"]).sample.values)).tolist() == [
        [1, 1],
        [2, 1],
        [2, 4],
    ]


def test_children_without_diabetes_give_nothing_away():
    table = simulated.continuous(8000, np.random.default_rng(0))
    table.loc[:999, ["age", "dm"]] = np.column_stack([np.arange(1000) % 18, np.zeros(1000, dtype=int)])
    banded = table.assign(age=pd.cut(table.age, [-1, 17, 44, 99], labels=["0-17", "18-44", "45+"]))
    assert not any("gives-outcome-away" in findings_of(one) for one in (table, banded))


def test_a_level_that_is_nearly_a_giveaway_warns():
    treated = RNG.random(1500) < np.where(TABLE.dm, 0.6, 0.025)
    assert findings_of(TABLE.assign(x=treated)) == {"strong-predictor": ["x"]}


def test_one_measurement_in_two_units():
    table = pd.read_csv(CASES / "awkward_names.csv")
    assert findings_of(table)["same-measurement"] == ["HDL, mmol/L", "HDL, mg/dL"]


def test_survey_design_is_left_out_and_body_weight_is_not():
    rng = np.random.default_rng(0)
    body = {
        "weight": rng.normal(80, 15, 1500),
        "birth_wt": rng.normal(3400, 500, 1500),
        "risk_stratum": TABLE.age // 20,
    }
    assert findings_of(TABLE.assign(**body)) == {}
    design = {
        "WTMEC2YR": rng.lognormal(10, 0.8, 1500).round(2),
        "wgt": rng.lognormal(-0.1, 0.4, 1500).round(4),
        "SDMVPSU": rng.integers(1, 3, 1500),
        "SDMVSTRA": rng.integers(44, 59, 1500),
    }
    assert findings_of(TABLE.assign(**design)) == {"survey-design": list(design)}
    assert cohort_of(TABLE.assign(**design)).schema.names == cohort_of(TABLE).schema.names
    assert cohort_of(TABLE.assign(**design), predictors=["age", "wgt"]).schema.names == ["age", "wgt"]


@pytest.mark.parametrize("name", ["TIME", "x"])
def test_a_time_that_is_zero_at_baseline_is_no_impossible_zero(name):
    visit = np.arange(1500) % 2
    table = TABLE.assign(patient=np.arange(1500) // 2, **{name: visit * RNG.normal(2190, 60, 1500).round()})
    assert findings_of(table, id="patient") == {}


def test_python_returns_what_the_command_writes():
    table = clinic().assign(on_metformin=lambda table: table.dm)
    table.to_csv("a.csv", index=False)
    command("audit", "data.path=a.csv", "data.target=dm", "out=out")
    found = diarisk.audit(table, "dm", name="a")
    assert (found["findings"][0]["severity"], found) == ("stop", results("out"))
