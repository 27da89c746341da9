"""Nothing leaks, at any depth, and each part does what it says."""

from dataclasses import dataclass, replace
from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import clinic, cohort_of
from scipy.special import expit, logit
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid

from diarisk import RiskEnsemble
from diarisk.config.settings import ValidationSettings
from diarisk.data.sample import Feature, Sample
from diarisk.evaluation.bootstrap import point_values
from diarisk.evaluation.validation import plan, validate
from diarisk.explain.shapley import unwrapped
from diarisk.models import blanks, genetic
from diarisk.models.balance import Smote
from diarisk.models.base import Model, Step
from diarisk.models.centres import cells, typical_rows
from diarisk.models.combiners import Blend, Cascade, Stack
from diarisk.models.crossfit import fitted
from diarisk.models.folds import holdout, leave_each_out, stratified_folds
from diarisk.models.impute import Fill, MissForest, imputation_error
from diarisk.models.learners.additive import Logistic
from diarisk.models.learners.trees import DecisionTree, RandomForest
from diarisk.models.per_group import PerGroup
from diarisk.models.recipe import Recipe
from diarisk.models.select import ChiSquare
from diarisk.models.thresholds import Fixed, Sensitivity, Youden
from diarisk.models.tuning import Tuner
from diarisk.parallel import reusing
from diarisk.scoring.parts.combinations import TwoStages

PENALTY = {"penalty": {"low": 0.01, "high": 100.0, "log": True}}
SEEN = []


def validated(model, cohort, seed=0, **settings):
    return validate(model, cohort, plan(cohort, ValidationSettings(**settings), seed))["model"]


@dataclass(eq=False)
class Recording(Model):
    """Notes what it was trained on and what it then scored, by their first column, which it passes on."""

    penalty: float = 1.0

    def learn(self, sample):
        self.trained_ = set(sample.values[:, 0])

    def log_odds(self, values):
        SEEN.append((self.trained_, set(values[:, 0])))
        return values[:, 0] / 100


@dataclass(eq=False)
class RecordingStep(Step):
    def learn(self, sample):
        self.trained_ = set(sample.values[:, 0])

    def apply(self, values):
        SEEN.append((self.trained_, set(values[:, 0])))
        return values

    def prepare(self, sample):
        return sample


def test_no_patient_is_on_both_sides_at_any_depth(monkeypatch):
    # This probe of a finished model reads no outcome, and only sets how many values are drawn for a blank.
    monkeypatch.setattr(
        blanks, "probe", lambda model, rows, values: np.zeros((len(values), 1, len(values.T)))
    )
    SEEN.clear()
    patient = np.repeat(np.arange(60), 3)
    table = pd.DataFrame(
        {
            "mark": patient + 0.5,
            "bmi": np.random.default_rng(0).random(180),
            "who": patient,
            "dm": patient % 3 == 0,
        }
    )
    recipe = Recipe(
        {"a": Recording()}, Stack(Recording()), select=RecordingStep(), tune=Tuner({"a": PENALTY}, 2)
    )
    assert sorted(validated(recipe, cohort_of(table, id="who")).row) == list(range(180))
    assert len(SEEN) > 200
    assert not any(trained & scored for trained, scored in SEEN)


def test_smote_makes_no_row_that_is_scored_and_risks_are_recalibrated():
    SEEN.clear()
    table = clinic(3000).groupby("dm").head(270).sort_values("dm").head(300)[["glucose", "age", "dm"]]
    cohort = cohort_of(table)
    scored = validated(Recipe({"a": Recording(), "b": Logistic()}, Cascade(0.99), balance=Smote()), cohort)
    assert pd.crosstab(scored.fold, scored.y).to_numpy().tolist() == [[54, 6]] * 5
    real = set(table.glucose)
    assert all(trained - real and tested <= real for trained, tested in SEEN)
    assert scored.risk.mean() == pytest.approx(0.1, abs=0.015)


def test_smote_rows_lie_between_cases_and_even_the_classes():
    sample = cohort_of(clinic()).sample
    grown = fitted(Smote(), sample).prepare(sample)
    made, cases = grown.values[len(sample) :], sample.values[sample.y == 1]
    assert grown.y.mean() == 0.5
    assert cases[:, 2].min() <= made[:, 2].min() <= made[:, 2].max() <= cases[:, 2].max()
    assert set(made[:, 3]) == {0, 1}
    assert not np.isin(made[:, 2], cases[:, 2]).all()


def test_selection_and_tuning_find_nothing_in_noise():
    def auroc(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(200, 100))).assign(dm=rng.permutation(200) % 2)
        recipe = Recipe(select=ChiSquare(5), tune=Tuner({"logistic": PENALTY}, 2), folds=3)
        return point_values(validated(recipe, cohort_of(table), seed, folds=3))["auroc"]

    assert 0.45 < np.mean([auroc(seed) for seed in range(12)]) < 0.55


def test_tuning_mends_a_bad_setting():
    space = {"tree": {"min_samples_leaf": {"choices": [1, 30]}}}
    sample = cohort_of(clinic()).sample
    model = fitted(Recipe({"tree": DecisionTree()}, tune=Tuner(space, 6)), sample)
    expected = fitted(DecisionTree(min_samples_leaf=30), sample).log_odds(sample.values)
    np.testing.assert_array_equal(model.part.all_log_odds(sample.values)[:, 1], expected)


def test_the_fill_comes_from_training_alone():
    imputer = Fill("median").fit(pd.DataFrame({"bmi": [20, 22, 24, None]}), [0, 1, 0, 1])
    assert imputer.transform(pd.DataFrame({"bmi": [50, 60, None]}))[:, 0].tolist() == [50, 60, 22]


def test_missforest_beats_the_mean_where_columns_agree():
    table = clinic(500)
    sample = cohort_of(table.assign(waist=3 * table.bmi.fillna(29))).sample
    assert imputation_error(MissForest(), sample, 0) < 0.6
    assert imputation_error(Fill("mean"), sample, 0) == pytest.approx(1, abs=0.2)
    assert set(fitted(MissForest(), sample).apply(sample.values)[:, 4]) == {0, 1, 2}


def test_one_worker_and_two_give_the_same_risks():
    cohort, model = cohort_of(clinic(150)), RiskEnsemble(select=ChiSquare(4), random_state=7, folds=2)
    with joblib.parallel_config(n_jobs=2):
        two = validated(model, cohort, 7, folds=2)
    one = validated(model, cohort, 7, folds=2)
    for name in ("row", "fold", "risk", "threshold"):
        np.testing.assert_array_equal(getattr(one, name), getattr(two, name))


def test_reuse_is_keyed_on_parameters_and_data(monkeypatch):
    fits, learn = [], Logistic.learn
    monkeypatch.setattr(Logistic, "learn", lambda self, sample: fits.append(1) or learn(self, sample))
    sample = cohort_of(clinic(seed=11)).sample
    with reusing():
        counts = []
        for penalty, rows in (
            (1.0, sample),
            (1.0, sample),
            (2.0, sample),
            (1.0, replace(sample, values=sample.values + np.eye(5)[0])),
        ):
            fitted(Recipe({"a": Logistic(penalty)}), rows)
            counts.append(len(fits))
    assert counts == [6, 6, 12, 18]


@pytest.mark.parametrize("seed", range(15))
def test_splits_keep_patients_whole_and_cases_even(seed):
    rng = np.random.default_rng(seed)
    sample = cohort_of(clinic(200, seed)).sample
    sample = replace(sample, groups=rng.integers(rng.integers(60, 400), size=200))
    folds = stratified_folds(sample, 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(200))
    assert np.ptp([len(set(sample.groups[test][sample.y[test] == 1])) for _, test in folds]) <= 1
    for train, test in (
        *folds,
        holdout(sample, 0.2, seed),
        *leave_each_out(sample, rng.integers(3, size=200)),
    ):
        assert not set(sample.groups[train]) & set(sample.groups[test])


@pytest.mark.parametrize("seed", range(5))
def test_threshold_rules_against_a_full_roc_curve(seed):
    rng = np.random.default_rng(seed)
    risk = rng.random(200).round(2)
    y = (rng.random(200) < risk).astype(int)
    false, true, cuts = roc_curve(y, risk, drop_intermediate=False)
    assert (true - false)[cuts == Youden().choose(risk, y, np.ones(len(y)))] == pytest.approx(
        max(true - false)
    )
    assert 0.85 <= true[cuts == Sensitivity().choose(risk, y, np.ones(len(y)))] < 0.9
    assert Fixed(0.1).choose(risk, y, np.ones(len(y))) == 0.1


def test_the_threshold_holds_on_new_patients_even_for_a_learner_that_memorises():
    model, new = (
        Recipe({"forest": RandomForest(30)}).fit(clinic(1500).drop(columns="dm"), clinic(1500).dm),
        clinic(5000, 1),
    )
    assert model.predict(new)[new.dm == 1].mean() == pytest.approx(0.85, abs=0.05)


@pytest.mark.parametrize("wrap", [lambda recipe: recipe, lambda recipe: PerGroup("sex", recipe)])
def test_prevalence_shifts_the_odds_and_keeps_who_is_flagged(wrap):
    sample = cohort_of(clinic()).sample
    plain, rare = (fitted(wrap(Recipe(prevalence=share)), sample) for share in (None, 0.05))
    shift = logit(0.05) - logit(sample.y.mean())
    np.testing.assert_allclose(rare.log_odds(sample.values), plain.log_odds(sample.values) + shift)
    assert logit(rare.threshold_) == pytest.approx(logit(plain.threshold_) + shift)


def test_the_cascade_by_hand():
    stages = logit(np.array([[0.95, 0.3], [0.92, 0.97], [0.89, 0.3], [0.2, 0.6]]))
    assert expit(TwoStages(0.9).log_odds(stages, stages)) == pytest.approx([0.95, 0.97, 0.3, 0.6])


def test_each_level_gets_its_own_model():
    table = clinic(600)
    table["dm"] = np.where(table.sex == "male", table.dm, 1 - table.dm)
    model = PerGroup("sex", variants={"MALE": Stack(Logistic())}).fit(table.drop(columns="dm"), table.dm)
    kinds = {level: unwrapped(one).combination.kind for level, one in model.part.models.items()}
    assert kinds == {"female": "weighted_sum", "male": "meta_learner"}
    woman, man = model.predict_proba(table.iloc[[0, 0]].assign(glucose=180, sex=["female", "male"]))[:, 1]
    assert woman < 0.3 < 0.7 < man


def test_chi_square_is_scikit_learns():
    answers = np.random.default_rng(0).integers(2, size=(200, 6))
    y = answers[:, 4] | answers[:, 1]
    selector = ChiSquare(2).fit(answers, y)
    np.testing.assert_allclose(selector.scores_, chi2(answers, y)[0])
    assert selector.part.kept.tolist() == [1, 4]


def test_genetic_fitness_is_nearest_centroid_accuracy_and_the_search_finds_the_best():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 9))
    sample = cohort_of(pd.DataFrame(rows).assign(dm=rows[:, [2, 5, 7]].sum(axis=1) > 0)).sample
    folds, subsets = stratified_folds(sample, 3, 0), np.array(list(combinations(range(9), 3)))
    found = genetic.accuracy(genetic.margins(sample, folds), subsets)
    expected = [
        cross_val_score(NearestCentroid(), (rows / rows.std(axis=0))[:, some], sample.y, cv=folds).mean()
        for some in subsets[::7]
    ]
    np.testing.assert_allclose(found[::7], expected)
    selector = fitted(genetic.GeneticSelector(searches=40, genes=3, generations=60), sample)
    assert (
        sorted(selector.searches_.ranking[:3])
        == subsets[found.argmax()].tolist()
        == selector.part.kept.tolist()
        == [2, 5, 7]
    )


@pytest.mark.parametrize("patients", [7, 23, 60, 400])
def test_every_centre_stands_for_five_patients(patients):
    groups = np.arange(3 * patients) // 3
    sets = cells(np.random.default_rng(0).normal(size=(len(groups), 4)), groups, 30)
    assert len(sets) == min(30, patients // 5)
    assert min(len(set(groups[rows])) for rows in sets) >= 5


def test_typical_rows_resemble_the_cohort_but_are_nobody():
    sample = cohort_of(clinic(1000)).sample
    profiles = typical_rows(sample, 32)
    assert np.nanmean(profiles, axis=0) == pytest.approx(np.nanmean(sample.values, axis=0), rel=0.08)
    assert not (profiles[:, None, :3] == sample.values[:, :3]).all(axis=2).any()


def test_the_blend_finds_its_optimum_beside_a_rare_strong_factor():
    rng = np.random.default_rng(0)
    truth = -3.6 + 0.5 * rng.normal(size=3000) + 4.5 * (rng.random(3000) < 0.02)
    members = Sample(truth[:, None], (rng.logistic(truth) > 0).astype(int), np.arange(3000), (Feature("a"),))
    (blend := Blend(shrinkage=1e-9)).learn(members, members, [])
    expected = LogisticRegression(alpha=0, tol=1e-10).fit(members.values, members.y)
    assert blend.part_.weights == pytest.approx(expected.coef_[0], abs=1e-5)
    assert blend.part_.intercept == pytest.approx(expected.intercept_[0], abs=1e-5)
