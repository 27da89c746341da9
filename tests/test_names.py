import shlex
from pathlib import Path

import pytest
from helpers import CASES, results, succeed

from diarisk.config.compose import compose
from diarisk.config.overrides import from_command_line
from diarisk.data.names import column_setting, find_all, list_setting

AWKWARD = [f"data.path={CASES / 'awkward_names.csv'}", "data.target=dm", "out=out"]
PLAIN = ["age", "sex", "bmi", "glucose", "sbp", "chol"]


@pytest.mark.parametrize("names", ["HDL, mg/dL", "hdl,mg/dl", "'HDL, mg/dL'"])
def test_a_name_with_a_comma_is_found_and_is_printed_as_one(names):
    ran = succeed("audit", *AWKWARD, f"data.drop=[age,{names},sex]", "data.where=[age>40, HDL, mmol/L>1]")
    assert results("out")["predictors"] == [*PLAIN[2:], "HDL, mmol/L", "NO"]
    assert 'chol, "HDL, mmol/L", NO.' in ran.out
    assert [left["reason"] for left in results("out")["exclusions"]] == ["not age>40", "not HDL, mmol/L>1"]


def test_names_that_yaml_takes_for_something_else():
    Path("conf/data").mkdir(parents=True)
    Path("conf/data/own.yaml").write_text("drop: [NO, HDL, mg/dL]\nunits: {NO: ppb}")
    succeed("audit", "data=own", *AWKWARD)
    assert results("out")["predictors"] == [*PLAIN, "HDL, mmol/L"]
    assert find_all(["8", "1.1", "True"], ["010", "1.10", "On"], "") == ["010", "1.10", "On"]
    assert find_all(["False"], ["NO", "false"], "") == ["false"]


@pytest.mark.parametrize("name", ["bmi", "BMI [kg/m²]", "Größe, cm", "pt's ldl", "年齢"])
def test_a_setting_for_any_column_can_be_pasted_into_a_shell(name):
    setting = column_setting("data.ranges", name, "10,90")
    for arguments in ([setting], shlex.split(setting)):
        assert compose(from_command_line(["data=file", *arguments])).data.ranges == {name: [10, 90]}


def test_a_setting_for_one_column_replaces_the_datasets_and_a_mapping_adds_to_it():
    data = compose(from_command_line(["data.ranges.Age=[1,2]", "data.units={x:cm}"])).data
    assert (data.ranges, data.units["x"]) == ({"Glucose": [35, 1500], "Age": [1, 2]}, "cm")


def test_a_setting_in_a_remedy_can_be_pasted_into_a_shell():
    names = ["a", "Follow up, days", "BMI (kg/m²)", "it's", 'height "', "cost $", "年齢"]
    setting = list_setting("data.drop", names)
    for arguments in ([setting], shlex.split(setting)):
        assert find_all(compose(from_command_line(arguments)).data.drop, names, "") == names
