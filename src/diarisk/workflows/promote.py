"""`diarisk promote`: move `@champion`, if the gate allows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diarisk.config.compose import read_file
from diarisk.config.standalone import GateSettings
from diarisk.data.findings import SEVERITIES
from diarisk.errors import DiariskError, listing, unknown
from diarisk.evaluation.bootstrap import estimate
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.gate import Check, champion_check, own_checks
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.registry import Version, champion_of, crown, find_version
from diarisk.tracking.runs import Run
from diarisk.workflows.compare import same_patients
from diarisk.workflows.validate import scored_by, source_of

_NEVER_FORCED = "Protocol"


@dataclass(frozen=True)
class Decision:
    promoted: bool
    summary: str
    checks: list[Check]


def promote(
    model: str, on: str | None = None, force: str | None = None, changes: dict[str, Any] | None = None
) -> Decision:
    """With `on`, the figures are those on that cohort. Otherwise they are the model's own validation."""
    if force is not None and not force.strip():
        raise DiariskError("--force needs a reason, which is stored with the version.")
    gate, version = read_file("gate", GateSettings), find_version(model)
    for code in set(gate.refuse_findings) - set(SEVERITIES):
        raise unknown("finding (refuse_findings)", code, SEVERITIES)
    champion = champion_of(version.store, version.name)
    if str(champion) == str(version):
        return Decision(True, f"{version} is the champion already.", [])
    predictor = version.load()
    card = predictor.card
    stops = [code for code in card.findings if code in gate.refuse_findings]
    checks = [
        Check("Audit", not stops, ", ".join(stops) or "none of these", f"no {listing(gate.refuse_findings)}"),
        Check(
            _NEVER_FORCED,
            not card.leaky,
            "leaky" if card.leaky else "leak-free",
            "leak-free, even with --force",
        ),
    ]
    rival = champion
    if champion and (theirs := champion.load().card).horizon != card.horizon:
        checks.append(Check("Same horizon as the champion", False, card.condition, theirs.condition))
        rival = None
    if on:
        checks += _checks_on(on, changes or {}, version, predictor, rival, gate)
    else:
        checks += own_checks(card.metrics, card.sensitivity_target, gate)
        checks += [_against_champion(version, predictor, rival, gate)] if rival else []

    failed = [check.name for check in checks if not check.passed]
    promoted = not failed or (force is not None and _NEVER_FORCED not in failed)
    verdict = "refused" if not promoted else f"promoted by force: {force}" if failed else "promoted"
    lines = (
        f"{'pass' if check.passed else 'FAIL'} {check.name}: {check.found}; needs {check.needed}"
        for check in checks
    )
    decision = "\n".join([verdict, *([f"judged on {on}"] if on else []), *lines])
    if not promoted:
        version.record(decision)
        return Decision(False, f"{version} was not promoted.", checks)
    crown(version, champion, decision)
    return Decision(True, f"{version} is now the champion{', by force' * bool(failed)}.", checks)


def _against_champion(version: Version, predictor: Predictor, champion: Version, gate: GateSettings) -> Check:
    ours, theirs = (Run(one.store, one.run_id).evidence() for one in (version, champion))
    if not (ours and theirs and same_patients(ours, theirs)):
        return Check(
            "Same patients as the champion",
            False,
            f"{champion} was validated on others",
            "--on FILE, a cohort that neither has seen",
        )
    return champion_check(
        compare(ours.candidates, theirs.candidates, predictor.threshold).difference["log_loss"], gate
    )


def _checks_on(
    source: str,
    changes: dict[str, Any],
    version: Version,
    predictor: Predictor,
    champion: Version | None,
    gate: GateSettings,
) -> list[Check]:
    settings, read = source_of(source, changes)
    models = {version: predictor} | ({champion: champion.load()} if champion else {})
    cohorts = [
        scored_by(model, Run(one.store, one.run_id).evidence(), settings, read.table)
        for one, model in models.items()
    ]
    checks = [
        Check(
            f"Unseen by {one}",
            cohort.overlap.checked and not cohort.overlap.seen.any(),
            cohort.overlap.words,
            "no overlap beyond chance",
        )
        for one, cohort in zip(models, cohorts, strict=True)
    ]
    ours, card = cohorts[0], predictor.card
    if not all(cohort.weighting == ours.weighting for cohort in cohorts):
        raise DiariskError(
            "The two models remember different follow-up or survey columns. Name this cohort's with --time, "
            "--competing, --weight, --cluster and --strata."
        )
    if not all(np.array_equal(ours.flow.y, cohort.flow.y) for cohort in cohorts):
        raise DiariskError(
            "The two models read different outcomes from this cohort. Name one with --target and --positive."
        )
    distinct = ~ours.patients.copies
    common = distinct & np.all([cohort.rows.usable for cohort in cohorts], axis=0)
    # That a champion of format 1 cannot take a blank is no reason to refuse its successor.
    excused = cohorts[1].schema.lacks_unaveraged(cohorts[1].rows.values) if champion else False
    judged = common | (distinct & ours.rows.usable & excused)
    enough = ours.enough(common) and judged.sum() >= 0.9 * distinct.sum()
    checks.append(
        Check(
            "Rows scored",
            enough,
            f"{judged.sum():,} of {distinct.sum():,}",
            "90%, with 10 patients of each outcome",
        )
    )
    if all(check.passed for check in checks):
        own = estimate([ours.predictions(judged, predictor.threshold)])
        checks += own_checks(own, card.sensitivity_target, gate)
        if champion:
            new, old = (cohort.predictions(common, predictor.threshold) for cohort in cohorts)
            checks.append(
                champion_check(compare([new], [old], predictor.threshold).difference["log_loss"], gate)
            )
    return checks
