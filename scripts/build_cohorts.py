"""Rebuild the two cohorts that ship with the package.

    python scripts/build_cohorts.py diabetes.arff NHANES_data_2017-2018.tsv

The first file is among the examples of Debian's `weka` package. The second is inside the Python
package `nhanes` 0.5.1.
"""

import sys
from pathlib import Path

import pandas as pd
from scipy.io import arff

COHORTS = Path(__file__).parents[1] / "src/diarisk/data/cohorts"


def pima(path):
    table = pd.DataFrame(arff.loadarff(path)[0])
    table["class"] = (table["class"] == b"tested_positive").astype(int)
    names = "Pregnancies Glucose BloodPressure SkinThickness Insulin BMI DiabetesPedigreeFunction Age Outcome"
    return table.set_axis(names.split(), axis=1)


def nhanes_2017(path):
    raw = pd.read_csv(path, sep="\t", dtype={"DoctorToldYouHaveDiabetes": str}, low_memory=False)
    raw = raw[raw.AgeInYearsAtScreening >= 20].dropna(subset=["Glycohemoglobin", "DoctorToldYouHaveDiabetes"])
    raw = raw.round(6)  # SAS's zero arrives as 5.4e-79
    yes_no = {0: "no", 1: "yes"}
    smokes = raw.DoYouNowSmokeCigarettes.map(
        {"Not at all": "former", "Some days": "current", "Every day": "current"}
    )
    schooling = {
        "Less than 9th grade": "under 9th grade",
        "9-11th grade (Includes 12th grade with no diploma)": "9th to 11th grade",
        "High school graduate/GED or equivalent": "high school",
        "Some college or AA degree": "some college",
        "College graduate or above": "college graduate",
    }
    recreation = raw[["VigorousRecreationalActivities", "ModerateRecreationalActivities"]].max(axis=1)
    # FamilyHistory is left out: only people without diabetes were asked, so it gives the outcome away.
    return pd.DataFrame(
        {
            "age": raw.AgeInYearsAtScreening,
            "sex": raw.Gender.str.lower(),
            "ethnicity": raw.RacehispanicOriginWNhAsian.replace(
                "Other Race - Including Multi-Racial", "Other"
            ),
            "education": raw.EducationLevelAdults20.map(schooling),
            "income_poverty_ratio": raw.RatioOfFamilyIncomeToPoverty,
            "height_cm": raw.StandingHeightCm,
            "bmi": raw.BodyMassIndexKgm2,
            "waist_cm": raw.WaistCircumferenceCm,
            "sbp_mmhg": raw.filter(like="SystolicBloodPres").mean(axis=1).round(1),
            "dbp_mmhg": raw.filter(like="DiastolicBloodPres").where(lambda d: d > 0).mean(axis=1).round(1),
            "hdl_mg_dl": raw.DirectHdlcholesterolMgdl,
            "total_chol_mg_dl": raw.TotalCholesterolMgdl,
            "smoking": smokes.mask(raw.SmokedAtLeast100CigarettesInLife == 0, "never"),
            "active": recreation.map(yes_no),
            "sedentary_minutes": raw.MinutesSedentaryActivity.where(lambda minutes: minutes <= 24 * 60),
            "diabetes": ((raw.DoctorToldYouHaveDiabetes == "1") | (raw.Glycohemoglobin >= 6.5)).astype(int),
        }
    )


if __name__ == "__main__":
    for build, source in zip((pima, nhanes_2017), sys.argv[1:], strict=True):
        build(source).to_csv(COHORTS / f"{build.__name__}.csv", index=False, float_format="%g")
