import sys
from pathlib import Path

import pytest
import yaml
from helpers import DIARISK, ROOT, command, shell

from diarisk.config.compose import GROUPS, as_dict, as_yaml, compose, multirun, options
from diarisk.config.overrides import from_command_line
from diarisk.workflows.building import build_model


def typed(*arguments):
    return compose(from_command_line(arguments))


@pytest.mark.parametrize("choice", [f"{group}={option}" for group in GROUPS for option in options(group)])
def test_every_config_builds(choice):
    settings = compose([choice, *["validation.column=site"] * choice.endswith("by_column")])
    model = build_model(settings)
    assert list(getattr(model, "recipe", model).learners) == settings.model.learners
    for name in settings.model.learners:
        assert set(settings.learner[name]["space"]) <= set(settings.learner[name])


@pytest.mark.parametrize("path", ["a b,c (1) [é]=&#~.csv", "it's.csv", "${HOME}.csv", "2024", "C:\\data\\"])
def test_paths_need_no_quoting(path):
    settings = typed(f"data.path={path}")
    assert (settings.data.path, settings.data.target) == (path, None)
    Path("saved.yaml").write_text(as_yaml(settings))
    assert compose(["experiment=saved.yaml"]).data == settings.data


def test_column_names_need_no_quoting():
    data = typed(
        "data=file",
        "data.drop=[Größe (cm), 'a,b',2024]",
        "data.where=age>=40",
        "data.positive=[1,type 2]",
        "data.ranges.body mass=[10,80]",
        "data.units.bmi=kg/m²",
    ).data
    assert (data.drop, data.where, data.positive) == (
        ["Größe (cm)", "a,b", "2024"],
        ["age>=40"],
        ["1", "type 2"],
    )
    assert (data.ranges, data.units) == ({"body mass": [10, 80]}, {"bmi": "kg/m²"})


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("data.targt=x", "Did you mean 'data.target'"),
        ("modle=x", "Did you mean 'model'"),
        ("model=catbost", "Did you mean 'catboost'"),
        ("learner.catboost.dept=3", "dept"),
        ("validation.folds=many", "validation.folds"),
        ("validation.folds=1", "2 or more"),
        ("threshold.target=85", "between 0 and 1"),
        ("data.prevalence=10", "between 0 and 1"),
        ("cohort.csv", "data.path=cohort.csv"),
        ("model=logistic,catboost", "-m"),
        ("model.learners=[forest]", "random_forest"),
        ("name=a/b", "cannot name a model"),
        ("data=early_stage", "diarisk fetch"),
        ("data=imss", "data.path"),
        ("experiment=sex_specific data=pima", "'sex'"),
        ("validation.column=sex", "without validation=by_column"),
        ("validation=by_column", "validation.column"),
        ("learner.catboost.depth=99 model=catboost compute.workers=1", "CatBoost could not be fitted"),
    ],
)
def test_a_mistake_gets_a_short_message(argument, words):
    ran = command("train", *argument.split())
    assert ran.code == 2
    assert words in ran.err
    assert len(ran.err) < 600


def test_the_workspace_wins_and_a_misspelt_key_in_it_is_an_error():
    for name, text in {
        "validation/cv": "folds: 7",
        "validation/bad": "flods: 7",
        "learner/mine": "_target_: diarisk.models.learners.additive.Logistic\npenalty: 3.0",
    }.items():
        (path := Path(f"conf/{name}.yaml")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert compose().validation.folds == 7
    assert build_model(compose(["model=mine"])).learners["mine"].penalty == 3
    assert "flods" in command("train", "validation=bad").err


@pytest.mark.parametrize("experiment", options("experiment"))
def test_a_saved_config_is_the_same_study(experiment):
    settings = compose([f"experiment={experiment}", "seed=4"])
    Path("saved.yaml").write_text(as_yaml(settings))
    assert as_dict(compose(["experiment=saved.yaml"])) == as_dict(settings)


def test_hydras_sweep_grammar():
    plan = multirun(["seed=1", "model=logistic,knn", "learner.knn.n_neighbors=range(3,8,2)"])
    assert (plan.fixed, len(plan.grid()), plan.searching) == (["seed=1"], 6, False)
    assert plan.ranges() == {
        "model": {"choices": ["logistic", "knn"]},
        "learner.knn.n_neighbors": {"low": 3, "high": 7, "step": 2},
    }
    plan = multirun(["learner.svm.C=tag(log,interval(1,10))", "learner.catboost.depth=int(interval(2,8))"])
    assert plan.searching
    assert [(type(one["low"]), one["log"]) for one in plan.ranges().values()] == [(float, True), (int, False)]


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["train", "mistyped=1"]])
def test_help_and_mistakes_load_no_heavy_library(arguments):
    script = (
        "import sys, atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); from "
        f"diarisk.cli import run; run({arguments})"
    )
    loaded = set(shell(sys.executable, "-c", script).stderr.split())
    assert "diarisk.cli" in loaded
    assert not loaded & {"numpy", "pandas", "mlflow", "sklearn", "optuna"}


def test_help_gives_examples_and_groups():
    text = shell(*DIARISK, "train", "--help").stdout
    assert "diarisk train -m sweep=catboost" in text
    assert "sex_specific, symptom_stack, two_stage" in text


def test_each_dvc_stage_depends_on_the_learners_and_experiments_that_it_runs():
    pipeline, stages = (
        yaml.safe_load((ROOT / name).read_text())["stages"] for name in ("dvc.yaml", "conf/reproduce.yaml")
    )
    assert set(pipeline) == {*stages, "summary"}
    for name, stage in stages.items():
        listed, used = set(pipeline[name]["deps"]), set()
        for overrides in filter(
            None, [stage.get("train"), *(arm["overrides"] for arm in stage.get("arms", []))]
        ):
            used |= {f"conf/learner/{one}.yaml" for one in as_dict(compose(overrides))["learner"]}
            assert {
                f"conf/{one.replace('=', '/')}.yaml" for one in overrides if one.split("=")[0] in GROUPS
            } <= listed
        assert {path for path in listed if "/learner/" in path} == used
        assert all((ROOT / path).exists() for path in listed - {"data"})
