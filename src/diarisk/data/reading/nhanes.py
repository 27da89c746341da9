"""Seven cycles of NHANES, 2005 to 2018, as one table of fasting adults."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

CYCLES = {letter: f"{year}-{year + 1}" for letter, year in zip("DEFGHIJ", range(2005, 2019, 2), strict=True)}
FOLDERS = {
    "DEMO": "Demographics",
    **dict.fromkeys(["BMX", "BPX"], "Examination"),
    **dict.fromkeys(["BIOPRO", "GHB", "GLU", "HDL", "TCHOL", "TRIGLY"], "Laboratory"),
    **dict.fromkeys(["BPQ", "DIQ", "MCQ"], "Questionnaire"),
}
_ETHNICITY = {1: "mexican_american", 2: "other_hispanic", 3: "nh_white", 4: "nh_black", 5: "other"}
_YES_NO = {1: 1, 2: 0}


def build_nhanes(files: Mapping[str, Path]) -> str:
    """The table as CSV text, from CDC's files by name."""
    table = pd.concat([_cycle(_joined(files, letter), years) for letter, years in CYCLES.items()])
    return table.to_csv(index=False, float_format="%.10g", lineterminator="\n")


def _joined(files: Mapping[str, Path], letter: str) -> pd.DataFrame:
    joined, *others = (
        pd.read_sas(files[f"{part}_{letter}.xpt.gz"], format="xport").set_index("SEQN") for part in FOLDERS
    )
    for other in others:
        joined = joined.join(other[other.columns.difference(joined.columns)])
    return joined.select_dtypes("number").round(6)  # pandas reads SAS's zero as 5.4e-79


def _cycle(raw: pd.DataFrame, years: str) -> pd.DataFrame:
    adults = (raw.RIDAGEYR >= 20) & (raw.RIDEXPRG != 1) & (raw.WTSAF2YR > 0)
    raw = raw[adults & raw.LBXGLU.notna() & raw.LBXGH.notna() & raw.DIQ010.isin([1, 2, 3])]
    diagnosed = raw.DIQ010 == 1
    # CDC advises this recalibration of the first cycle's creatinine.
    creatinine = (-0.016 + 0.978 * raw.LBXSCR).round(2) if years == CYCLES["D"] else raw.LBXSCR
    return pd.DataFrame(
        {
            "seqn": raw.index,
            "cycle": years,
            "age": raw.RIDAGEYR,
            "sex": raw.RIAGENDR.map({1: "male", 2: "female"}),
            "race_ethnicity": raw.RIDRETH1.map(_ETHNICITY),
            "education": raw.DMDEDUC2.replace([7, 9], np.nan),
            "income_poverty_ratio": raw.INDFMPIR,
            "family_history_diabetes": raw.MCQ300C.map(_YES_NO),
            "told_hypertension": raw.BPQ020.map(_YES_NO),
            "height_cm": raw.BMXHT,
            "weight_kg": raw.BMXWT,
            "bmi": raw.BMXBMI,
            "waist_cm": raw.BMXWAIST,
            "sbp_mmhg": raw.filter(regex=r"^BPXSY[1-4]$").mean(axis=1).round(1),
            "dbp_mmhg": raw.filter(regex=r"^BPXDI[1-4]$").replace(0, np.nan).mean(axis=1).round(1),
            "bun_mg_dl": raw.LBXSBU,
            "creatinine_mg_dl": creatinine,
            "total_chol_mg_dl": raw.LBXTC,
            "hdl_mg_dl": raw.LBDHDD,
            "ldl_mg_dl": raw.LBDLDL,
            "triglycerides_mg_dl": raw.LBXTR,
            "fasting_glucose_mg_dl": raw.LBXGLU,
            "hba1c_pct": raw.LBXGH,
            "fasting_weight_2yr": raw.WTSAF2YR.round(2),
            "psu": raw.SDMVPSU,
            "stratum": raw.SDMVSTRA,
            "diabetes_diagnosed": diagnosed.astype(int),
            "diabetes": (diagnosed | (raw.LBXGH >= 6.5) | (raw.LBXGLU >= 126)).astype(int),
        }
    )
