"""One contract for every estimator, and each learner against an independent answer."""

import doctest
import json
import pickle
import warnings
from copy import copy

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, clinic, cohort_of
from scipy.special import expit
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import diarisk
from diarisk import DiariskError, RiskEnsemble
from diarisk.config.compose import compose
from diarisk.explain.shapley import unwrapped
from diarisk.models import recipe
from diarisk.models.balance import Smote
from diarisk.models.base import Model
from diarisk.models.combiners import Cascade, Stack
from diarisk.models.crossfit import fitted
from diarisk.models.genetic import GeneticSelector
from diarisk.models.impute import Fill, MissForest
from diarisk.models.learners.additive import Logistic, Spline
from diarisk.models.learners.catboost import CatBoost
from diarisk.models.learners.classic import NaiveBayes, Neighbours, NeuralNetwork, Scikit, Svm
from diarisk.models.learners.kernel import Kernel
from diarisk.models.learners.trees import DecisionTree, GradientBoosting, RandomForest
from diarisk.models.per_group import PerGroup
from diarisk.models.recipe import Recipe
from diarisk.models.select import ChiSquare
from diarisk.models.tuning import Tuner
from diarisk.scoring.description import build, describe
from diarisk.workflows.building import build_model

TWO = {"logistic": Logistic(), "tree": DecisionTree(max_depth=3)}
ESTIMATORS = [
    *(
        Logistic(),
        Spline(),
        Kernel(),
        CatBoost(iterations=30),
        NaiveBayes(),
        Neighbours(),
        Svm(),
        NeuralNetwork(units=20),
    ),
    *(DecisionTree(max_depth=3), RandomForest(20), GradientBoosting(20)),
    *(Fill(), MissForest(trees=5), Smote(), ChiSquare(2), GeneticSelector(searches=10, generations=10)),
    RiskEnsemble(),
    Recipe(TWO, Cascade()),
    Recipe(TWO, Stack(Svm(), passthrough=True)),
    Recipe(tune=Tuner({"logistic": {"penalty": {"low": 0.1, "high": 10.0}}}, 2)),
    PerGroup(
        "SEX",
        Recipe(
            TWO, Stack(Logistic()), MissForest(trees=3), GeneticSelector(10, generations=5), Smote(), folds=2
        ),
    ),
]
X, Y = clinic().drop(columns="dm"), clinic().dm
NEW = clinic(1000, 1)


def output(estimator, rows):
    return estimator.predict_proba(rows) if isinstance(estimator, Model) else estimator.transform(rows)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: type(one).__name__)
def test_contract(estimator):
    with pytest.raises(NotFittedError):
        output(clone(estimator), X)
    table, model = X.copy(), clone(estimator)
    assert model.fit(table, Y, groups=np.arange(300) // 2) is model
    pd.testing.assert_frame_equal(table, X)
    expected = output(model, NEW)
    assert len(expected) == len(NEW)

    again = clone(model).fit(X, Y.map({0: "no", 1: "yes"}), groups=[f"P{k // 2}" for k in range(300)])
    stored, arrays = copy(model), {}
    stored.part_ = build(json.loads(json.dumps(describe(model.part, arrays))), arrays, trust=None)
    for other in (again, pickle.loads(pickle.dumps(model)), stored):
        np.testing.assert_array_equal(output(other, NEW), expected)
    np.testing.assert_array_equal(output(model, NEW.iloc[:, ::-1].rename(columns=str.upper)), expected)
    np.testing.assert_allclose(output(model, NEW.iloc[[7]]), expected[[7]], atol=1e-12)
    with pytest.raises(DiariskError, match="lacks bmi"):
        output(model, NEW.drop(columns="bmi"))
    if isinstance(model, Model):
        np.testing.assert_allclose(expected.sum(axis=1), 1)
        assert roc_auc_score(NEW.dm, expected[:, 1]) > 0.65
        np.testing.assert_array_equal(again.predict(NEW) == "yes", expected[:, 1] >= model.threshold_)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Logistic(2.0), linear_model.LogisticRegression(alpha=2.0, tol=1e-10, max_iter=1000)),
        (NaiveBayes(), naive_bayes.GaussianNB()),
        (Neighbours(), neighbors.KNeighborsClassifier()),
        (NeuralNetwork(), neural_network.MLPClassifier(random_state=0)),
        (DecisionTree(), tree.DecisionTreeClassifier(random_state=0)),
        (RandomForest(), ensemble.RandomForestClassifier(random_state=0)),
        (GradientBoosting(), ensemble.GradientBoostingClassifier(random_state=0)),
        (Scikit(naive_bayes.BernoulliNB()), naive_bayes.BernoulliNB()),
        (Svm(), svm.SVC()),
    ],
    ids=lambda one: type(one).__name__,
)
def test_the_stored_arrays_give_scikit_learns_own_answer(ours, theirs):
    sample, new = cohort_of(clinic()).sample, cohort_of(NEW).sample.values
    model = fitted(ours, sample)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs.fit(model.part.encoding(sample.values), sample.y)
    rows = model.part.encoding(new)
    expected = theirs.predict_proba(rows)[:, 1] if ours.gives_risks else expit(theirs.decision_function(rows))
    np.testing.assert_allclose(expit(model.log_odds(new)), expected, atol=1.01e-4)


@pytest.mark.parametrize(
    ("learner", "shape"), [(Spline(), lambda a, b: 1.5 * a**2 - 1.5), (Kernel(), lambda a, b: 2 * a * b)]
)
def test_the_flexible_learners_come_near_a_known_truth(learner, shape):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(6000, 3))
    truth = expit(shape(rows[:, 0], rows[:, 1]))
    y = rng.random(6000) < truth
    loss = log_loss(y[3000:], learner.fit(rows[:3000], y[:3000]).predict_proba(rows[3000:]))
    assert loss < log_loss(y[3000:], truth[3000:]) + 0.02 < 0.6


def test_none_and_nan_in_a_category_are_alike():
    model = CatBoost(iterations=30).fit(X.astype({"smoking": object}), Y)
    rows = pd.concat([X.head(1)] * 3).assign(
        smoking=pd.Series([None, np.nan, "current"], dtype=object).to_numpy()
    )
    none, nan, current = model.predict_proba(rows)[:, 1]
    assert none == nan != current


def test_labels_that_would_be_a_guess_are_refused():
    with pytest.raises(DiariskError, match="0/1"):
        RiskEnsemble().fit(X, Y.map({0: "Healthy", 1: "Diabetic"}))


def test_it_works_inside_scikit_learn():
    assert cross_val_score(Recipe(), X, Y, scoring="roc_auc", cv=3).mean() > 0.75


def test_the_default_config_is_the_public_ensemble():
    np.testing.assert_array_equal(
        build_model(compose()).fit(X, Y).predict_proba(NEW), RiskEnsemble().fit(X, Y).predict_proba(NEW)
    )


def test_the_docstring_example_runs():
    assert doctest.testmod(recipe) == (0, 5)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Recipe(prevalence=8).fit(X, Y),
        lambda: Recipe(threshold=0.3).fit(X, Y),
        lambda: Recipe().fit(X[["age", "age"]], Y),
        lambda: Recipe().fit(X.assign(x=[[1]] * 300), Y),
        lambda: Recipe().fit(X.to_numpy()[:, :2], Y).predict(X.to_numpy()[:, :3]),
        lambda: diarisk.train(clinic(), "dm", prevalence="8%"),
        lambda: diarisk.train(clinic(), "dm", missing_codes={"bmi": 999}),
        lambda: diarisk.train(clinic(), "dm", idd="patient"),
    ],
)
def test_mistakes_in_python_raise_our_error(mistake):
    with pytest.raises(DiariskError):
        mistake()


@pytest.mark.parametrize("gaps", [0, 4])
def test_a_seldom_missing_value_is_not_read_as_the_lowest(gaps):
    table = clinic(600)
    table.loc[: gaps - 1, "glucose"] = np.nan
    model = CatBoost().fit(table.drop(columns="dm"), table.dm)
    missing, typical = (
        model.predict_proba(table.assign(glucose=value)) for value in (np.nan, table.glucose.median())
    )
    np.testing.assert_allclose(missing, typical)


def test_boosting_learns_from_frequent_gaps():
    table = clinic(600)
    table.loc[(table.dm == 1) & (table.index % 2 == 0), "glucose"] = np.nan
    model = CatBoost().fit(table.drop(columns="dm"), table.dm)
    assert model.predict_proba(table.assign(glucose=np.nan))[:, 1].mean() > 0.8


_GUESS = "which of the labels 1 and 2, or one and two, means disease would be a guess"
DELIBERATE = dict.fromkeys(
    (
        "check_estimators_dtypes",
        "check_classifier_data_not_an_array",
        "check_classifiers_classes",
        "check_fit2d_1feature",
        *(
            f"check_sample_weights_{name}"
            for name in ("pandas_series", "not_an_array", "shape", "not_overwritten")
        ),
    ),
    _GUESS,
) | {
    "check_sample_weight_equivalence_on_dense_data": "a row of weight 3 is one patient, not three",
    "check_classifiers_train": "predict flags at the chosen threshold, not at one half",
    "check_parameters_default_constructible": "the defaults are estimators, made anew for each instance",
}


@parametrize_with_checks([RiskEnsemble()], expected_failed_checks=lambda _: DELIBERATE, xfail_strict=True)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_learners_settings_are_reached_by_its_name():
    model = RiskEnsemble().set_params(learners__catboost__depth=3, learners__kernel=Logistic(2.0), folds=2)
    assert clone(model).get_params()["learners__catboost__depth"] == 3
    assert RiskEnsemble().learners["catboost"].depth == 6
    learners = unwrapped(model.fit(X, Y).part).members.learners
    assert (learners["catboost"].depth, learners["kernel"].kind) == (3, "linear")
    search = GridSearchCV(
        PerGroup(), {"recipe__learners__logistic__penalty": [1.0, 1e4]}, cv=2, scoring="roc_auc"
    )
    assert len(set(search.fit(X, Y).cv_results_["mean_test_score"])) == 2
    with pytest.raises(DiariskError, match="Did you mean 'catboost'"):
        model.set_params(learners__catbost__depth=3)


def test_columns_go_by_name_or_else_by_position():
    model = Recipe().fit(X, Y)
    assert model.feature_names_in_.tolist() == list(X.columns)
    np.testing.assert_array_equal(model.predict_proba(X.to_numpy()), model.predict_proba(X))
    numbered = X.rename(columns={"age": 7})
    np.testing.assert_array_equal(
        Recipe().fit(numbered, Y).predict_proba(numbered.iloc[:, ::-1]), model.predict_proba(X)
    )
    assert not hasattr(model.fit(X.to_numpy(), Y), "feature_names_in_")


def test_the_estimator_reads_a_table_as_a_study_does(no_figures):
    rng = np.random.default_rng(0)
    table = X.assign(
        bmi=X.bmi.map(lambda bmi: f"{bmi:.1f}".replace(".", ","), na_action="ignore"),
        told=rng.choice([1, 2], 300),
        ward_code=rng.choice([3, 17, 40], 300),
        stage=pd.Categorical(rng.choice([1, 2, 3], 300)),
        job=["diver"] * 2 + rng.choice(["clerk", "nurse"], 298).tolist(),
        seen=pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")[rng.permutation(300)],
        same=1.0,
    )
    study = diarisk.train(table.assign(dm=Y), "dm", model="logistic", predictors=list(table), overrides=QUICK)
    model = Recipe().fit(table, Y)
    assert model.columns_ == study.model.schema.columns
    assert [column.name for column in model.columns_ if column.levels][2:] == [
        "told",
        "ward_code",
        "stage",
        "job",
    ]
    rows = table.head(3).assign(bmi=["33,6", 33.6, "33.6"], age=[50, None, 60])
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], study.model.predict(rows).risk, atol=1e-12)
    assert model.threshold_ == study.threshold


def test_a_row_without_values_is_not_called_negative():
    model, rows = Recipe().fit(X, Y), X.head(3).reindex(range(4))
    with pytest.raises(DiariskError, match=r"1 row with no value, at position 3"):
        model.predict(rows)
    assert len(model.predict(rows.head(3))) == 3


def test_a_fitted_estimator_keeps_nothing_of_its_rows():
    outcomes = Y.to_numpy().tobytes()
    assert outcomes in pickle.dumps(fitted(Recipe(), cohort_of(clinic()).sample))
    assert outcomes not in pickle.dumps(Recipe().fit(X, Y))


def test_a_row_with_no_box_ticked_has_its_answers(no_figures):
    boxes = pd.DataFrame(
        {name: np.where(X[name] > X[name].median(), "yes", None) for name in ("age", "glucose")}
    )
    nothing = boxes[boxes.isna().all(axis=1)].head(1)
    assert Recipe().fit(boxes, Y.astype("boolean")).predict(nothing).tolist()[0] is False
    study = diarisk.train(boxes.assign(dm=Y), "dm", model="logistic", overrides=QUICK)
    assert study.model.predict(nothing)[["flagged", "note"]].to_numpy().tolist() == [[False, ""]]
