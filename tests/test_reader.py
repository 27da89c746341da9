import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from helpers import clinic, cohort_of

from diarisk import DiariskError
from diarisk.data import reader
from diarisk.data.cells import numbers
from diarisk.data.reader import read_table
from diarisk.data.writer import write_table


def read(text, name="a.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(Path(name))


def as_people_save_it(table, rng):
    separator = rng.choice([",", ";", "\t", "|"])
    table = table.copy()
    table["smoking"] = [
        rng.choice([cell, cell.upper(), f" {cell} "]) if isinstance(cell, str) else cell
        for cell in table.smoking
    ]
    table["dm"] = table.dm.map(
        dict(enumerate([("0", "1"), ("No", "YES"), ("FALSE", "true")][rng.integers(3)]))
    )
    table.columns = [rng.choice([name, name.upper(), f" {name} "]) for name in table.columns]
    text = table.to_csv(
        sep=separator, decimal=rng.choice([".", ","]), na_rep=rng.choice(["", "?"]), index=False
    )
    lines = text.splitlines()
    lines.insert(5, rng.choice(["", separator * 5]))
    if rng.random() < 0.5:
        lines = [separator + line + separator for line in lines]
    title = [[], ["Clinic export, März 2024", ""], [f"Exported{separator}today", separator * 3]][
        rng.integers(3)
    ]
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return rng.choice(["\n", "\r\n", "\r"]).join([*title, *lines, ""]).encode(encoding)


@pytest.mark.parametrize("seed", range(40))
def test_every_dialect_gives_the_same_cohort(seed):
    table = clinic(60, seed).replace("former", "arrêté")
    content, zipped = as_people_save_it(table, np.random.default_rng(seed)), seed % 4 == 0
    found = cohort_of(read(gzip.compress(content), "a.csv.gz") if zipped else read(content))
    clean = cohort_of(table)
    np.testing.assert_array_equal(found.sample.values, clean.sample.values)
    assert (found.data_hash, found.patients_hash) == (clean.data_hash, clean.patients_hash)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xlsx", lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1)),
        ("parquet", lambda table, path: table.to_parquet(path)),
        ("sav", pyreadstat.write_sav),
        ("dta", pyreadstat.write_dta),
        ("XPT", pyreadstat.write_xport),
    ],
)
def test_every_format_gives_the_same_cohort(suffix, write, seed):
    table = clinic(60, seed)
    write(table, f"a.{suffix}")
    assert cohort_of(read_table(Path(f"a.{suffix}"))).data_hash == cohort_of(table).data_hash


def test_value_labels_and_declared_missing_codes_are_honoured():
    labels = {"sex": {1: "male", 2: "female"}, "bmi": {999: "refused"}}
    table = pd.DataFrame({"sex": [1, 2, 2], "bmi": [21.5, 999, 30]})
    pyreadstat.write_sav(table, "a.sav", variable_value_labels=labels, missing_ranges={"bmi": [999]})
    found = read_table(Path("a.sav"))
    assert found.sex.tolist() == ["male", "female", "female"]
    np.testing.assert_array_equal(found.bmi, [21.5, np.nan, 30])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,234;2,5\n", 1.234),
        ("a;b\n1,234;2\n2,5;1\n", 1.234),
        ('a,b\n"1,234",2.5\n', 1234),
        ("a;b\n1.234;2,5\n950;1\n", 1234),
        ("a;b\n1.234;2\n950,5;1\n", 1234),
        ("a;b\n27.125;2\n33,6;1\n", 27.125),
        ('a,b\n1.125,"1,2"\n1,3\n', 1.125),
        ("a;b\n1.125;1,2\n1;3\n", 1.125),
        ('a,b\n1.020,"1,2"\n', 1.02),
        ("a;b\n1.234,5;2\n", 1234.5),
        ("a;b\n1 234;2\n", 1234),
        ("a;b\n−2,5;2\n", -2.5),
        ("a,b\n1.234,2\n950,1\n", 1.234),
        ("sep=;\na;b\n0,627;2\n", 0.627),
        ("a;b\n1,234;2\n", np.inf),  # either reading is possible, so it is unreadable
    ],
)
def test_decimal_marks(text, expected):
    assert numbers(read(text).a)[0] == expected


def test_a_totals_row_a_stray_full_stop_and_a_sheet_error_change_nothing():
    table = clinic(60)
    text = table.to_csv(index=False, na_rep="#DIV/0!").replace("female", "Female.", 1)
    assert cohort_of(read(f"{text}Total,1,2,,,{table.dm.sum()}\n")).data_hash == cohort_of(table).data_hash


@pytest.mark.parametrize(
    "above",
    [
        "Who,Who,Who,Labs,Labs,Outcome\n",
        "Clinic,Rows,60,Page\nPrinted,today,by,the nurse\n",
        "Who,,,Labs,,Outcome\n",
    ],
)
def test_rows_above_the_header(above):
    assert (
        cohort_of(read(above + clinic(60).to_csv(index=False))).data_hash == cohort_of(clinic(60)).data_hash
    )


def test_an_unnamed_first_column_and_a_note_of_two_lines():
    found = read(',sex,note\nA,male,"one, two\nthree"\nB,female,x\n')
    assert (found.columns.tolist(), len(found)) == (["unnamed 1", "sex", "note"], 2)


def test_rows_are_numbered_as_in_the_file_and_a_repeated_header_is_dropped():
    assert read("Title\n\na,b\n1,2\n\na,b\n3,4\n").index.tolist() == [4, 7]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("a,b,A\n1,2,3\n", "a.csv", "share a name"),
        ("a,b\n1,2\n3,4,5\n", "a.csv", "row 3 has more cells"),
        ("a,b\n" + "1,2\n" * 300 + "3,4,5\n", "a.csv", "row 302 has more cells"),
        ('a,b\n1,"2\n3,4\n', "a.csv", "quotation mark"),
        ('a,b,c\n1,"tall,2\n3,x,4\n5,10",6\n', "a.csv", "row 2 swallows"),
        ("1,2\n3,4\n", "a.csv", "Add a header"),
        ("", "a.csv", "no rows"),
        ("a,b\n", "a.csv", "no rows"),
        (",".join(f"c{k}" for k in range(10_001)) + "\n1\n", "a.csv", "limit is 10,000"),
        (bytes(range(256)), "a.csv", "not text"),
        *(
            (b"not what its name says", f"a.{suffix}", "Cannot read")
            for suffix in ("xlsx", "parquet", "sav", "sas7bdat", "gz")
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_says_why(content, name, cause):
    with pytest.raises(DiariskError, match=cause):
        read(content, name)


def test_the_size_limit_counts_what_a_zipped_file_expands_to(monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 1000)
    with pytest.raises(DiariskError, match="over the limit"):
        read(gzip.compress(b"a,b\n" + b"1,2\n" * 1000), "a.csv.gz")


def test_several_sheets_need_a_choice():
    with pd.ExcelWriter("a.xlsx") as book:
        for name, rows in (("Old", 5), ("New", 7)):
            clinic(rows).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(DiariskError, match="Old, New"):
        read_table(Path("a.xlsx"))
    assert len(read_table(Path("a.xlsx"), "new")) == 7


def test_written_text_stays_text():
    table = pd.DataFrame({"id": ["00123", "-5"], "=head": ["=1+1", "@SUM(A1)"]})
    write_table(table, Path("a.csv"))
    assert Path("a.csv").read_text() == "id,'=head\n00123,'=1+1\n-5,'@SUM(A1)\n"
    write_table(table, Path("a.xlsx"))
    cells = [cell for row in openpyxl.load_workbook("a.xlsx").active for cell in row]
    assert [cell.value for cell in cells] == ["id", "=head", "00123", "=1+1", "-5", "@SUM(A1)"]
    assert {cell.data_type for cell in cells} == {"s"}
