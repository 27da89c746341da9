import numpy as np
import pandas as pd
import pytest
from helpers import CASES, PIMA, clinic, cohort_of

from diarisk import DiariskError


@pytest.mark.parametrize("labels", [("Healthy", "Diabetic"), (1, 2)])
def test_labels_that_do_not_say_which_is_disease_are_asked_about(labels):
    table = clinic()
    coded = table.assign(dm=table.dm.map(dict(enumerate(labels))))
    with pytest.raises(DiariskError, match="Which of these means disease") as error:
        cohort_of(coded)
    assert all(str(label) in str(error.value) for label in labels)
    np.testing.assert_array_equal(cohort_of(coded, positive=str(labels[1]).upper()).sample.y, table.dm)


def test_three_outcomes_are_never_collapsed_by_guessing():
    table = clinic(90).assign(dm=[0, 1, 2] * 30)
    with pytest.raises(DiariskError, match="0, 1, 2"):
        cohort_of(table)
    assert cohort_of(table, positive=[1, 2]).events == 60


@pytest.mark.parametrize(
    "told",
    [
        {"positive": ["Diabetic", "Diabetes", "T2DM"]},
        {"negative": "healthy"},
        {"positive": ["Diabetic", "Diabetes", "T2DM"], "negative": ["Healthy"]},
    ],
)
def test_labels_that_are_left_over_are_counted_until_they_are_named(told):
    table = pd.read_csv(CASES / "three_words_for_disease.csv")
    rows = table.dm.value_counts()
    counts = "; ".join(f"{label} in {rows[label]} rows" for label in ("Diabetes", "Healthy", "T2DM"))
    with pytest.raises(DiariskError, match=f"{counts}.*data.negative"):
        cohort_of(table, positive="Diabetic")
    with pytest.raises(DiariskError, match=f"holds: Diabetes in {rows['Diabetes']} rows; T2DM"):
        cohort_of(table, positive="Diabetic", negative="Healthy")
    np.testing.assert_array_equal(cohort_of(table, **told).sample.y, table.dm != "Healthy")


def test_labels_that_a_condition_leaves_out_need_no_meaning():
    table = clinic(90).assign(dm=["none", "pre", "type 2, known"] * 30)
    cohort = cohort_of(table, positive=["type 2", "known"], where=["dm!=pre"])
    assert (len(cohort.sample), cohort.events, cohort.exclusions[0].unknown) == (60, 30, 30)
    assert cohort_of(table, positive="type 2, known", negative=["none", "pre"]).events == 30


def test_plus_and_minus_are_results_and_yes_and_no_mix_with_digits():
    table = pd.read_csv(CASES / "plus_minus.csv")
    cohort = cohort_of(table, positive="+")
    np.testing.assert_array_equal(cohort.sample.y, table.dm == "+")
    assert len(cohort.schema.columns[-1].levels) == 2
    np.testing.assert_array_equal(cohort.sample.values[:, -1], table.gdm == "yes")
    dashed = table.replace({"dm": {"+": "DM"}})
    with pytest.raises(DiariskError, match="only DM"):
        cohort_of(dashed, positive="DM")
    assert len(cohort_of(dashed, positive="DM", negative="-").sample) == 400


def test_every_exclusion_is_counted_by_outcome():
    table = pd.DataFrame(
        {
            "age": [10, 12, 50, 51, 57, 53, 58],
            "bmi": [20, 21, 22, None, 24, 27, 26],
            "dm": [0, 1, None, 1, 0, 1, 0],
        }
    )
    cohort = cohort_of(table, where=["age >= 18"], complete_cases=True)
    assert [(one.cases, one.others, one.unknown) for one in cohort.exclusions] == [
        (1, 1, 0),
        (0, 0, 1),
        (1, 0, 0),
    ]
    assert cohort.positions.tolist() == [4, 5, 6]


def test_none_and_na_are_categories_but_not_numbers():
    table = clinic(90).assign(medication=["None", "Oral", "NA"] * 30).astype({"glucose": str})
    table.loc[:2, "glucose"] = ["NA", "?", "."]
    cohort = cohort_of(table)
    assert cohort.schema.columns[-1].levels == ("NA", "None", "Oral")
    assert np.isnan(cohort.sample.values[:, 2]).sum() == 3


@pytest.mark.parametrize("odd", ["<5", "12 mg", "inf"])
def test_a_lab_column_with_text_does_not_become_a_category(odd):
    table = clinic().astype({"glucose": str})
    table.loc[[7, 9], "glucose"] = odd
    with pytest.raises(DiariskError, match=f"glucose holds numbers, but '{odd}'.*row 7, 9.*Replace"):
        cohort_of(table)
    assert np.isnan(cohort_of(table, missing_codes={"glucose": [odd]}).sample.values[[7, 9], 2]).all()


@pytest.mark.parametrize(
    "number",
    [np.arange(300), np.arange(300) * 7 + 1000, np.arange(300) % 170, [f"A{k}" for k in range(300)]],
    ids=["running", "with gaps", "starting again", "text"],
)
def test_a_record_number_in_a_file_sorted_by_outcome_is_never_a_predictor(number):
    assert "x" not in cohort_of(clinic().sort_values("dm").assign(x=number)).schema.names


@pytest.mark.parametrize("name", ["Hospital No", "chart", "patient"])
@pytest.mark.parametrize("spell", [lambda k: f"P{k:05}", lambda k: 1000 + k, lambda k: 3_000_017 + 911 * k])
def test_an_undeclared_id_that_repeats_groups_the_visits_and_is_no_predictor(name, spell):
    patient = np.random.default_rng(0).permutation(450) // 3
    cohort = cohort_of(clinic(450).assign(ID=range(450), **{name: list(map(spell, patient))}))
    assert (cohort.schema.id, cohort.sample.patients, len(cohort.schema.names)) == (name, 150, 5)


def test_notes_that_are_mostly_alike_are_still_free_text():
    notes = [f"Mrs Smith{k} rang today" if k < 12 else ["ok", "nil", None][k % 3] for k in range(300)]
    assert "notes" not in cohort_of(clinic().assign(notes=notes)).schema.names


def test_a_missing_code_meets_no_condition_and_an_unrecorded_outcome_is_none():
    table = clinic().assign(age=[999, 70, 40] * 100, dm=["Yes", "No", "No", "Not recorded", "Yes"] * 60)
    assert len(cohort_of(table, where=["age>=65"], missing_codes={"age": [999]}).sample) == 80


def test_no_is_the_same_as_a_blank_box():
    schema = cohort_of(clinic().assign(box=["Yes", None] * 150)).schema
    found = schema.conform(clinic(3).assign(box=["no", None, "y"]))
    assert found.usable.all()
    np.testing.assert_array_equal(found.values[:, -1], [np.nan, np.nan, 0])


def test_dates_and_notes_are_predictors_only_by_choice():
    table = clinic().assign(
        seen=pd.date_range("2020-01-01", periods=300).astype(str),
        note=[f"seen by nurse {k}" for k in range(300)],
    )
    assert cohort_of(table).schema.names == ["age", "bmi", "glucose", "sex", "smoking"]
    assert cohort_of(table, predictors=["age", "SEEN"]).sample.values[0, 1] == pytest.approx(2020, abs=0.01)


def test_declarations_shape_the_predictors():
    table = clinic().assign(site=[3, 7, 9] * 100, hba1c=np.linspace(4, 9, 300))
    cohort = cohort_of(
        table, categorical=["site"], defines_outcome=["hba1c"], drop=["sex"], ranges={"age": [30, 70]}
    )
    assert cohort.schema.names == ["age", "bmi", "glucose", "smoking", "site"]
    assert cohort.schema.columns[-1].levels == ("3", "7", "9")
    np.testing.assert_array_equal(np.isnan(cohort.sample.values[:, 0]), ~table.age.between(30, 70))
    assert cohort.patients_hash == cohort_of(table).patients_hash
    with pytest.raises(DiariskError, match="never predictors"):
        cohort_of(table, predictors=["hba1c"], defines_outcome=["hba1c"])


@pytest.mark.parametrize("declared", [{"id": "patient_id"}, {}])
def test_visits_of_one_patient_are_one_group(declared):
    cohort = cohort_of(clinic(180).assign(patient_id=np.repeat(np.arange(60), 3)), **declared)
    assert "patient_id" not in cohort.schema.names
    np.testing.assert_array_equal(cohort.sample.groups, np.repeat(np.arange(60), 3))


@pytest.mark.parametrize(
    ("policy", "rows", "patients"), [("once", 300, 300), ("together", 340, 300), ("leaky", 340, 340)]
)
def test_copies_are_found_behind_new_ids(policy, rows, patients):
    table = pd.concat([clinic(), clinic().head(40)]).assign(id=range(340))
    cohort = cohort_of(table, repeats=policy)
    assert (len(cohort.sample), cohort.sample.patients, cohort.leaky) == (rows, patients, policy == "leaky")


@pytest.mark.parametrize("seed", range(10))
def test_coarse_correlated_answers_repeat_by_chance_and_are_kept(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([300, 3000]), rng.integers(3, 16)
    frailty = rng.normal(size=(rows, 1))
    table = (
        pd.DataFrame(frailty + rng.normal(size=(rows, columns + 1)) > 0.8)
        .add_prefix("q")
        .rename(columns={"q0": "dm"})
    )
    table["total"] = table.filter(like="q").sum(axis=1)
    assert table.duplicated().any()
    assert len(cohort_of(table).sample) == rows


@pytest.fixture(scope="module")
def pima():
    return cohort_of(pd.read_csv(PIMA), "Outcome", zero_is_missing=["Glucose", "BMI", "Insulin"]).schema


@pytest.mark.parametrize(
    ("change", "usable", "note"),
    [
        ({"Glucose": 5.5}, False, "Glucose is far outside the range seen in training (44 to 199)"),
        ({"Glucose": 22}, False, "check the value and its unit"),
        ({"Glucose": 400}, True, "Glucose is outside the range seen in training (44 to 199)"),
        ({"Age": 999}, False, "Age is far outside"),
        ({"Pregnancies": -1}, False, "Pregnancies is far outside"),
        ({"BMI": "high"}, False, "BMI is not a plain number"),
        ({"BMI": np.inf}, False, "BMI is not a plain number"),
        ({"Glucose": 0}, True, "Unknown: Glucose (given as 0)"),
        (dict.fromkeys(pd.read_csv(PIMA).columns), False, "Too few values"),
    ],
)
def test_each_row_is_judged_by_itself(pima, change, usable, note):
    row = pd.read_csv(PIMA).iloc[0].to_dict()
    found = pima.conform(pd.DataFrame([row | change, row]))
    assert found.usable.tolist() == [usable, True]
    assert note in found.notes[0]
    assert found.notes[1] == "Unknown: Insulin (given as 0)."


def test_a_declared_range_wins_both_ways():
    schema = cohort_of(clinic(), ranges={"glucose": [20, 2000], "age": [18, 100]}).schema
    rows = clinic(3).assign(glucose=[1500, 25, 100], age=[50, 50, 120])
    assert schema.conform(rows).usable.tolist() == [True, True, False]


def test_codes_that_are_equal_as_numbers_stay_distinct():
    table = clinic().assign(
        icd=["250.10", "250.1", "250.00", "250.0", "401.9"] * 60, arm=["1", "2.0", "2"] * 100
    )
    schema = cohort_of(table, categorical=["icd"]).schema
    assert [column.levels for column in schema.columns[-2:]] == [
        ("250.0", "250.00", "250.1", "250.10", "401.9"),
        ("1", "2"),
    ]
    rows = clinic(4).assign(icd=["250.1", "250.10", "401.90", "401,9"], arm="02")
    assert schema.conform(rows).values[:, -2:].tolist() == [[2, 1], [3, 1], [4, 1], [4, 1]]
    assert len(cohort_of(table, where=["icd=250.10"]).sample) == 60


def test_outcome_codes_that_are_equal_as_numbers_stay_distinct():
    table = clinic().assign(dm=["250.10", "250.1", "401.9"] * 100)
    with pytest.raises(DiariskError, match=r"250\.1 in 100 rows; 401\.9 in 100 rows"):
        cohort_of(table, positive="250.10")
    assert cohort_of(table, positive="250.10", negative=["250.1", "401.9"]).sample.y[:3].tolist() == [1, 0, 0]


def test_ids_that_are_equal_as_numbers_stay_distinct():
    ids = ["12E3", "12000", "007", "7", *(f"{k}000" for k in range(100, 396))]
    groups = cohort_of(clinic().assign(patient=ids), id="patient").sample.groups
    assert groups[:5].tolist() == [0, 1, 2, 2, 3]
