"""From one unit to another."""

from pathlib import Path

import numpy as np
import pytest

from diarisk import DiariskError
from diarisk.data.units import conversion, usual_conversions


@pytest.mark.parametrize(
    ("name", "value", "given", "wanted", "expected"),
    [
        ("fasting_glucose", 7.0, "mmol/L", "mg/dL", 126),
        ("Glucose2h", 11.1, "mM", "mg/dL", 200),
        ("TotChol", 5.17, "mmol/L", "mg/dL", 200),
        ("FPG", 1.26, "g/L", "mmol/l", 7.0),
        ("HDL", 1.03, "mmol/L", "mg/dL", 40),
        ("triglycerides", 150, "mg/dl", "mmol/L", 1.69),
        ("creatinine", 1.2, "mg/dL", "µmol/L", 106),
        ("creatinine", 0.106, "mmol/L", "mg/dL", 1.2),
        ("bun", 14, "mg/dL", "mmol/L", 5),
        ("urea", 30, "mg/dL", "mmol/L", 5),
        ("insulin", 10, "mIU/L", "pmol/L", 60),
        ("HbA1c", 48, "mmol/mol", "%", 6.54),
        ("hba1c_pct", 7.0, "%", "mmol/mol", 53),
        ("waist", 40, "in", "cm", 101.6),
        ("anything", 154, "lb", "kg", 69.85),
        ("sbp", 16, "kPa", "mmHg", 120),
        ("age", 600, "months", "years", 50),
    ],
)
def test_values_that_clinicians_know(name, value, given, wanted, expected):
    assert conversion(name, given, wanted)(value) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("name", ["glucose", "ldl", "tg", "creatinine", "urea", "insulin", "hba1c", "weight"])
def test_every_conversion_can_be_undone(name):
    values, ways = np.random.default_rng(0).uniform(1, 200, 20), list(usual_conversions(name, ""))
    assert ways
    for given, wanted, convert in ways:
        np.testing.assert_allclose(conversion(name, wanted, given)(convert(values)), values)


@pytest.mark.parametrize(
    ("name", "given", "wanted", "words"),
    [
        ("uric_acid", "mmol/L", "mg/dL", "add the analyte"),
        ("glucose_to_insulin", "mmol/L", "mg/dL", "add the analyte"),
        ("glucagon", "pmol/L", "pg/mL", "add the analyte"),
        ("proinsulin", "pmol/L", "uU/mL", "add the analyte"),
        ("insulin_like_growth_factor", "pmol/L", "uU/mL", "add the analyte"),
        ("choline", "mmol/L", "mg/dL", "add the analyte"),
        ("glycated_albumin", "mmol/mol", "%", "add the analyte"),
        ("body_fat", "mmol/mol", "%", "cannot be converted"),
        ("glucose", "cm", "mg/dL", "cannot be converted"),
        ("glucose", "smidgens", "mg/dL", "no unit that diarisk knows"),
        ("glucose", "9**9**9", "mg/dL", "no unit that diarisk knows"),
    ],
)
def test_nothing_is_guessed(name, given, wanted, words):
    with pytest.raises(DiariskError, match=words):
        conversion(name, given, wanted)


def test_a_workspace_adds_an_analyte():
    Path("conf").mkdir()
    Path("conf/units.yaml").write_text(
        "{spellings: {}, suffixes: {}, measures: "
        "{urate: {names: uric, equal: {first: umol/L, second: mg/dL, factor: 59.48}}}}"
    )
    assert conversion("uric_acid", "mg/dL", "mmol/L")(7) == pytest.approx(0.416, abs=5e-4)
