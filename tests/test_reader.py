import gzip
import lzma
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from helpers import CASES, PUBLIC, clinic, cohort_of, command, needs_public_data, on_file, results, succeed

from diarisk import DiariskError
from diarisk.data.cells import numbers
from diarisk.data.reading import limits, reader
from diarisk.data.reading.writer import write_table


def read_table(path, sheet=None, encoding=None):
    return reader.read_table(Path(path), sheet, encoding).table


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
    assert found.sex.map(str).tolist() == ["male", "female", "female"]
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


def test_thousands_points_beside_a_sheets_true_numbers():
    pd.DataFrame({"steps": ["2.736", 950], "bmi": ["30,5", 28]}).to_excel("a.xlsx", index=False)
    assert numbers(read_table("a.xlsx").steps).tolist() == [2736, 950]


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


def test_semicolons_in_every_note_do_not_make_them_the_separator():
    assert read(clinic(60).assign(note="seen; well").to_csv(index=False)).shape == (60, 7)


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
        ("@relation a\n@attribute b real\n", "a.arff", "ARFF .* does not read"),
        (gzip.compress(b"[]"), "a.json.gz", "JSON .* does not read"),
        ("a,b\n1,2\n".encode("utf-16-le"), "a.csv", "data.encoding"),
        (bytes(range(256)), "a.csv", "not text"),
        *(
            (b"not what its name says", f"a.{suffix}", "Cannot read")
            for suffix in ("xlsx", "parquet", "sav", "sas7bdat", "gz", "zip", "rds", "rda")
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_says_why(content, name, cause):
    with pytest.raises(DiariskError, match=cause):
        read(content, name)


def test_the_size_limit_counts_what_a_zipped_file_expands_to(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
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


def test_valid_utf_8_is_never_read_as_anything_else():
    assert cohort_of(read_table(CASES / "age_bands_utf8.csv")).schema.columns[0].levels[-1] == "≥65"
    for text in ("≥65", "é", "µ", "–", "男"):
        assert read(f"a,b\n{text},1\n").a.iloc[0] == text


def test_any_other_encoding_is_named():
    Path("a.csv").write_bytes(clinic().rename(columns={"age": "年龄"}).to_csv(index=False).encode("gbk"))
    assert "read as cp1252" in succeed("audit", *on_file("a.csv")).out
    succeed("audit", *on_file("a.csv", "data.encoding=gbk", "out=out"))
    assert results("out")["predictors"][0] == "年龄"
    for encoding, words in (("utf-8", "in another encoding"), ("gkb", "no encoding 'gkb'")):
        assert words in command("audit", *on_file("a.csv", f"data.encoding={encoding}")).err


def test_one_stray_byte_in_a_statistics_file_asks_for_its_encoding():
    pyreadstat.write_sav(clinic(60), "a.sav", column_labels={"age": "ageXlabel"})
    Path("a.sav").write_bytes(Path("a.sav").read_bytes().replace(b"ageXlabel", b"age\xb5label"))
    with pytest.raises(DiariskError, match=r"data\.encoding"):
        read_table("a.sav")
    assert cohort_of(read_table("a.sav", encoding="cp1252")).data_hash == cohort_of(clinic(60)).data_hash


@needs_public_data
def test_a_transport_file_of_nhanes():
    with pytest.raises(DiariskError, match=r"data\.encoding"):
        read_table(PUBLIC / "nhanes_raw/BIOPRO_E.xpt.gz")
    assert read_table(PUBLIC / "nhanes_raw/BIOPRO_E.xpt.gz", encoding="cp1252").shape == (6917, 37)


@pytest.mark.parametrize("codes", [{}, {"bmi": [-9]}])
def test_a_measurement_with_some_labels_keeps_its_numbers(codes):
    cohort = cohort_of(table := read_table(CASES / "partly_labelled.sav"), missing_codes=codes)
    raw = pyreadstat.read_sav(CASES / "partly_labelled.sav")[0].replace({"bmi": {-9: np.nan}})
    measured = [cohort.schema.names.index(name) for name in ("age", "bmi", "births")]
    np.testing.assert_array_equal(cohort.sample.values[:, measured], raw[["age", "bmi", "births"]])
    oldest = table[(raw.age == 70).to_numpy() & (raw.births == 0).to_numpy()].head(1)
    assert cohort.schema.conform(oldest).values[0, measured[::2]].tolist() == [70, 0]


def test_labels_in_any_language_and_missing_codes_by_number():
    table = clinic(90).assign(smoking=[1, 2, 9] * 30, glucose=lambda table: [999, *table.glucose[1:]])
    labels = {"smoking": {1: "nie", 2: "früher", 9: "verweigert"}, "glucose": {999: "nicht gemessen"}}
    pyreadstat.write_sav(table, "a.sav", variable_value_labels=labels)
    cohort = cohort_of(read_table("a.sav"), missing_codes={"smoking": [9]})
    assert cohort.schema.columns[-1].levels == ("früher", "nie")
    assert np.isnan(cohort.sample.values[:, [2, 4]]).sum(axis=0).tolist() == [1, 30]
    write_table(read_table("a.sav"), Path("a.xlsx"))
    assert read_table("a.xlsx").smoking.tolist()[:3] == ["nie", "früher", "verweigert"]


def test_archives():
    with zipfile.ZipFile(CASES / "plain.csv.zip") as archive:
        content = archive.read(archive.namelist()[0])
    pd.testing.assert_frame_equal(read_table(CASES / "plain.csv.zip"), read(content))
    pd.testing.assert_frame_equal(read(lzma.compress(content), "a.csv.xz"), read(content))
    clinic(60).to_excel("b.xlsx", index=False)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("b.xlsx", "export/b.xlsx")
        archive.writestr("__MACOSX/export/._b.xlsx", "")
    assert len(read_table("a.zip")) == 60
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("c.csv", content)
    with pytest.raises(DiariskError, match=r"holds export/b\.xlsx, c\.csv"):
        read_table("a.zip")


@pytest.mark.parametrize("name", ["cohort.rda", "tibble.rds"])
def test_files_that_r_saved(name):
    table = read_table(CASES / name)
    np.testing.assert_array_equal(
        [numbers(table[name]) for name in ("age", "bmi", "dm")],
        [[54, np.nan, 70], [27.5, np.nan, 31], [1, 0, np.nan]],
    )
    assert (table.sex[1], table.note[3], table.seen[1]) == ("männlich", "≥", pd.Timestamp("2020-01-31"))
    assert name == "cohort.rda" or table.h.map(str).tolist() == ["Yes", "No", "Yes"]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Sum,61,28.5,male", True),
        ("Mean,61,28.5,", True),
        ("Sum,150,75.5,", False),
        ("Gesamt,150,75.5,", False),
        ("Mean,50,25.2,", False),
        ("Total:,,,", False),
    ],
)
def test_a_patient_is_not_taken_for_a_row_of_totals(last, kept):
    Path("a.csv").write_text(
        f"Export\nname,age,bmi,sex\nAl,40,20,male\nBo,50,25,\n,,,\nCy,60,30.5,male\n{last}\n"
    )
    source = reader.read_table(Path("a.csv"))
    said = " ".join(finding.message for finding in source.findings)
    assert (len(source.table), "row 7, which sums up" in said) == (3 + kept, not kept)
    assert "1 row above the header" in said
    assert "1 row of empty cells" in said


def saved_sheet(change):
    clinic(200).to_excel("a.xlsx", index=False)
    book = openpyxl.load_workbook("a.xlsx")
    change(book.active)
    book.save("a.xlsx")
    return reader.read_table(Path("a.xlsx"))


def test_hidden_rows_and_columns_are_read_and_counted():
    def hide(sheet):
        sheet.row_dimensions[5].hidden = sheet.row_dimensions[9].hidden = True
        sheet.column_dimensions["B"].hidden = True

    source = saved_sheet(hide)
    assert source.table.shape == (200, 6)
    assert "hides 2 rows (5, 9) and 1 column" in succeed("audit", *on_file("a.xlsx")).out


@pytest.mark.parametrize("stray", ["A202", "XFD1048576"])
def test_merged_cells_are_filled_and_a_stray_space_costs_nothing(stray):
    def change(sheet):
        sheet.merge_cells("A2:A4")
        sheet[stray] = " "

    tracemalloc.start()
    table = saved_sheet(change).table
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.age.tolist() == [clinic(200).age[0]] * 3 + clinic(200).age[3:].tolist()
    assert peak < 50e6


def test_a_small_parquet_file_that_unpacks_to_too_much_is_refused(monkeypatch):
    pd.DataFrame({"a": np.zeros(limits.MAX_ROWS + 1, dtype=bool)}).to_parquet("a.parquet")
    with pytest.raises(DiariskError, match="20,000,001 rows"):
        read_table("a.parquet")
    pd.DataFrame({"a": ["x" * 1000] * 2000}).to_parquet("a.parquet")
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    with pytest.raises(DiariskError, match="unpacked, it is over the limit"):
        read_table("a.parquet")
