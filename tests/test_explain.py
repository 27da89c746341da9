from itertools import permutations

import numpy as np
import pytest
from helpers import clinic, cohort_of
from scipy.special import expit

from diarisk import RiskEnsemble
from diarisk.explain import sampled
from diarisk.explain.dependence import dependence
from diarisk.explain.lime import lime
from diarisk.explain.shapley import contributions, has_closed_form, unwrapped
from diarisk.explain.tree_shap import tree_shap
from diarisk.models.balance import Smote
from diarisk.models.centres import typical_rows
from diarisk.models.combiners import Cascade, Stack
from diarisk.models.crossfit import fitted
from diarisk.models.impute import Fill, MissForest
from diarisk.models.learners.additive import Logistic
from diarisk.models.learners.classic import Neighbours, Svm
from diarisk.models.learners.trees import GradientBoosting
from diarisk.models.per_group import PerGroup
from diarisk.models.recipe import Recipe
from diarisk.models.select import ChiSquare

COHORT = cohort_of(clinic(800))  # enough gaps for each sex to learn them, so that none is averaged over
SAMPLE = COHORT.sample
GAPS = np.isnan(SAMPLE.values)
ROWS = SAMPLE.values[[0, 1, GAPS[:, 1].argmax(), GAPS[:, 4].argmax()]]
BACKGROUND = np.vstack([typical_rows(SAMPLE, 6), ROWS[2:]])
STACK = Recipe({"knn": Neighbours(), "svm": Svm()}, Stack(Logistic()))


def by_definition(function, rows, background):
    """The mean gain from each predictor, over every order in which they could be revealed."""
    orders, values = list(permutations(range(rows.shape[1]))), np.zeros(rows.shape)
    for order in orders:
        mixed = np.tile(background, (len(rows), 1, 1))
        before = function(background).mean()
        for j in order:
            mixed[:, :, j] = rows[:, [j]]
            after = function(mixed.reshape(-1, rows.shape[1])).reshape(len(rows), -1).mean(axis=1)
            values[:, j] += after - before
            before = after
    return values / len(orders)


@pytest.mark.parametrize(
    ("recipe", "closed"),
    [
        (RiskEnsemble(prevalence=0.1), True),
        (RiskEnsemble(impute=Fill(), select=ChiSquare(4), balance=Smote()), True),
        (Recipe(impute=MissForest(trees=3)), False),
        (STACK, False),
        (PerGroup("sex"), False),
    ],
)
def test_values_equal_the_definition_and_add_up(recipe, closed):
    model = fitted(recipe, SAMPLE).part
    if closed:
        unwrapped(model).combination.weights[:] += 0.1  # so that no learner hides behind a weight of 0
    found = contributions(model, ROWS, BACKGROUND)
    assert found.exact
    assert has_closed_form(model) == closed
    np.testing.assert_allclose(found.values, by_definition(model.log_odds, ROWS, BACKGROUND), atol=1e-7)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.log_odds(ROWS), atol=1e-9)


def test_sampled_values_are_labelled_add_up_and_come_near():
    noise = np.random.default_rng(0).integers(2, size=(3, 300))
    sample = cohort_of(clinic().assign(a=noise[0], b=noise[1], c=noise[2])).sample
    model, rows, background = fitted(STACK, sample).part, sample.values[:8], typical_rows(sample, 32)
    found, truth = (
        contributions(model, rows, background),
        sampled.enumerated(model.log_odds, rows, background),
    )
    assert not found.exact
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.log_odds(rows), atol=1e-9)
    np.testing.assert_allclose(
        contributions(model, rows[3:4], background).values, found.values[3:4], atol=1e-9
    )
    assert np.abs(found.values - truth).sum() < 0.15 * np.abs(truth).sum()


def test_tree_shap_of_the_boosting_stage():
    model = fitted(Recipe({"a": Logistic(), "b": GradientBoosting(20)}, Cascade(), Fill()), SAMPLE).part
    members = unwrapped(model).members
    expected = by_definition(members.learners["b"].log_odds, *map(members.prepared, (ROWS, BACKGROUND)))
    np.testing.assert_allclose(tree_shap(model, "b", ROWS, BACKGROUND).values, expected, atol=1e-6)


class Known:
    """Male sex adds 0.2 to the risk, and glucose above its top quartile adds 0.4."""

    cut = np.quantile(COHORT.schema.columns[2].quantiles, 0.75, method="nearest")

    def log_odds(self, values):
        risk = 0.1 + 0.2 * values[:, 3] + 0.4 * (values[:, 2] > self.cut)
        return np.log(risk / (1 - risk))


def test_lime_recovers_a_known_rule():
    found = lime(Known(), COHORT.schema.columns, np.array([50, np.nan, 200, 0, 1]))
    assert found.weights == pytest.approx([0, 0, 0.4, -0.2, 0], abs=0.005)
    assert found.conditions[1:4] == ["bmi missing", f"glucose > {Known.cut:g}", "sex = female"]
    assert found.fit > 0.99


def test_partial_dependence_of_a_known_rule():
    found = dependence(Known(), COHORT.schema.columns, SAMPLE.values, [2, 3])
    np.testing.assert_allclose(found.risk, 0.1 + 0.4 * (found.grids[0] > Known.cut)[:, None] + [0, 0.2])
    one_way = dependence(Known(), COHORT.schema.columns, SAMPLE.values, [0]).risk
    np.testing.assert_allclose(one_way, expit(Known().log_odds(SAMPLE.values)).mean())
