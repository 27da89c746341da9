import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import clinic, command, succeed
from scipy.special import expit

import diarisk

pytestmark = pytest.mark.usefixtures("trained")


def predicted(text, *flags):
    Path("in.csv").write_text(text)
    ran = succeed("predict", "clinic/1", "in.csv", *flags)
    return pd.read_csv(io.StringIO(ran.out), dtype=str, keep_default_na=False), ran.err


def test_the_risk_is_that_of_disease_and_the_flag_follows_the_threshold():
    model, table = diarisk.load("clinic/1"), clinic(2000, 5).set_index(np.arange(2000)[::-1])
    found = model.predict(table).dropna()
    assert found.risk.mean() == pytest.approx(table.dm.mean(), abs=0.05)
    assert found.risk[table.dm == 1].mean() > found.risk[table.dm == 0].mean() + 0.15
    assert (found.flagged == (found.risk >= model.threshold)).all()


def test_order_case_spaces_and_number_formats_do_not_matter():
    found, _ = predicted(
        "SEX,site, BMI ,age,Glucose,smoking\nmale,A,30,54,120,never\n "
        'MALE,B,30.0,54.0,120,Never\nmale,C,30,"54",120,never\nmale,D,30,54.5,120,never\n'
    )
    row = pd.DataFrame([{"age": 54, "bmi": 30, "glucose": 120, "sex": "male", "smoking": "never"}])
    assert found.risk[:3].astype(float).tolist() == pytest.approx(
        [diarisk.load("clinic/1").predict(row).risk[0]] * 3, abs=1e-12
    )
    assert found.risk[3] != found.risk[0]


def test_a_missing_column_is_named():
    clinic(3).drop(columns="bmi").to_csv("in.csv", index=False)
    ran = command("predict", "clinic/1", "in.csv")
    assert (ran.code, ran.out) == (2, "")
    assert "lacks bmi" in ran.err


def test_rows_that_cannot_be_scored_never_read_as_negative_and_the_rest_are_kept_as_typed():
    rows = [
        "00123,=1+1,54,30,120,male,vape",
        "007,b,54,30,6.5,male,never",
        "3,c,,,,,",
        "4,d,54,30,450,male,never",
    ]
    found, summary = predicted("\n".join(["patient,note,age,bmi,glucose,sex,smoking", *rows]))
    assert found.patient.tolist() == ["00123", "007", "3", "4"]
    assert found.input_note[0] == "'=1+1"
    assert found.flagged.tolist() == ["", "", "", "True"]
    assert found.risk[:3].tolist() == [""] * 3
    for note, words in zip(
        found.note, ["current, former, never", "far outside", "Too few", "outside the range"], strict=True
    ):
        assert words in note
    assert "3 rows could not be scored" in summary


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("xlsx", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("parquet", pd.read_parquet),
        ("tsv", pd.read_table),
    ],
)
def test_other_output_formats(suffix, read):
    succeed("predict", "clinic/1", "clinic.csv", "--out", f"new/out.{suffix}")
    np.testing.assert_allclose(
        read(f"new/out.{suffix}").risk,
        diarisk.load("clinic/1").predict(pd.read_csv("clinic.csv")).risk,
        atol=1e-12,
    )


def test_the_input_is_never_overwritten():
    before = Path("clinic.csv").read_bytes()
    Path("link.csv").symlink_to("clinic.csv")
    assert [
        command("predict", "clinic/1", "clinic.csv", "--out", name).code
        for name in ("./clinic.csv", "link.csv")
    ] == [2, 2]
    assert Path("clinic.csv").read_bytes() == before


def test_one_patient_is_explained_and_drawn():
    found, _ = predicted("age,bmi,glucose,sex,smoking\n54,29,200,male,never\n", "--explain")
    total = found.filter(regex="^(shap_|base_)").astype(float).sum(axis=1)[0]
    assert expit(total) == pytest.approx(float(found.risk[0]))
    assert found.reasons[0].startswith("glucose 200 raises the risk")
    assert {path.stem for path in Path("outputs").rglob("*.png")} == {"force", "lime", "waterfall"}


def test_a_long_file_is_explained_row_for_row():
    rows = [f"{30 + i % 40},{22 + i % 13},{80 + i % 97},male,never" for i in range(4200)]
    found, _ = predicted("\n".join(["age,bmi,glucose,sex,smoking", *rows]), "--explain")
    total = found.filter(regex="^(shap_|base_)").astype(float).sum(axis=1)
    assert list(expit(total)) == pytest.approx(list(found.risk.astype(float)))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("clinic", "clinic@challenger"),
        ("clinic/9", "It has: 1, 2"),
        ("clinik/1", "Did you mean 'clinic'"),
        ("a/b/c", "NAME/3"),
    ],
)
def test_a_model_that_is_not_there(model, words):
    ran = command("predict", model, "clinic.csv")
    assert ran.code == 2
    assert words in ran.err


def test_other_columns_come_back_as_typed_and_places_are_kept():
    found, _ = predicted(
        "id;age;bmi;glucose;sex;smoking\n12.345;54;30,5;120;male;never\n;;;;;\n612 345;54;30;99;male;never\n"
    )
    assert (found.id.tolist(), found.bmi[0]) == (["12.345", "612 345"], "30,5")
    row = "54,30,120,male,never\n"
    found, _ = predicted(f"age,bmi,glucose,sex,smoking\n{row},,,,\n\n{row},,,,\n")
    assert (found.risk == "").tolist() == [False, True, False]
