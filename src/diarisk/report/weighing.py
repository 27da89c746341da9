"""How the rows were weighted, in the words of a methods paragraph."""

import numpy as np

from diarisk.data.sample import Array
from diarisk.data.weighting import Weighting, in_years
from diarisk.data.weights import effective_rows
from diarisk.evaluation.predictions import Predictions
from diarisk.models.censoring import WEIGHT_LIMIT


def in_fitting(weighting: Weighting, by_drawing: list[str]) -> str:
    """`by_drawing` names the parts of the model that take no weights."""
    sentences = [f"Rows were weighted by {weighting.weight}."] * bool(weighting.weight)
    if weighting.horizon:
        deaths = (
            f"Those who first met {' and '.join(weighting.competing)} counted as not getting it"
            if weighting.competing
            else "No competing event was declared, so anyone who died counted as having left"
        )
        sentences.append(
            f"The outcome was diabetes within {in_years(weighting.horizon)}. {deaths}. Those who left "
            "sooner were allowed for by inverse-probability-of-censoring weights, from a model of leaving "
            f"on the predictors that was refitted in every validation fold, limited to {WEIGHT_LIMIT} times "
            "the Kaplan-Meier weight."
        )
    if sentences and by_drawing:
        sentences.append(
            "These take no weights, and learnt from rows drawn in proportion to them: "
            f"{', '.join(by_drawing)}."
        )
    return " ".join(sentences)


def in_judging(weighting: Weighting, scored: Predictions, weight: Array) -> str:
    """`weight` is the survey's, for each row of the cohort."""
    first, sentences = scored.repeats()[0], []
    if weighting.horizon:
        limited = np.mean(first.baseline_weight < 0.999 * weight[first.row])
        sentences.append(
            "The figures are weighted for leaving, by a cross-fitted model on the predictors and the "
            "subgroups. This assumes that, given these, leaving says nothing about diabetes."
        )
        sentences += [f"{limited:.1%} of rows were so unlikely to stay that they count for less."] * bool(
            limited
        )
    if weighting.weight:
        sentences.append(f"The figures are weighted by {weighting.weight}, and describe the population.")
    if sentences:
        sentences.append(
            f"The {first.known.sum():,} rows with a known outcome are worth "
            f"{effective_rows(first.weight):,.0f} of equal weight."
        )
    if weighting.cluster or weighting.strata:
        units = (
            f"{len(np.unique(first.cluster)):,} clusters ({weighting.cluster})"
            if weighting.cluster
            else "patients"
        )
        strata = f" within {len(np.unique(first.stratum)):,} strata ({weighting.strata})" * bool(
            weighting.strata
        )
        sentences.append(f"The bootstrap drew {units}{strata}, as Rao and Wu describe.")
    return " ".join(sentences)
