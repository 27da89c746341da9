"""`diarisk promote`: move `@champion`, if the gate allows."""

from dataclasses import dataclass, replace

import numpy as np

from diarisk.config.compose import read_file
from diarisk.config.standalone import GateSettings
from diarisk.data.findings import SEVERITIES
from diarisk.errors import DiariskError, listing, unknown
from diarisk.evaluation.bootstrap import estimate
from diarisk.evaluation.comparison import compare
from diarisk.evaluation.gate import Check, champion_check, own_checks
from diarisk.evaluation.head_to_head import in_common
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.registry import Version, champion_of, crown, find_version
from diarisk.tracking.runs import Run
from diarisk.workflows.compare import same_patients
from diarisk.workflows.validate import scored_by
from diarisk.workflows.visiting import Visit

_NEVER_FORCED = "Protocol"


@dataclass(frozen=True)
class Decision:
    promoted: bool
    summary: str
    checks: list[Check]


def promote(model: str, on: Visit | None = None, force: str | None = None) -> Decision:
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
        checks += _checks_on(on, version, predictor, rival, gate)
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
    decision = "\n".join([verdict, *([f"judged on {on.source}"] if on else []), *lines])
    if not promoted:
        version.record(decision)
        return Decision(False, f"{version} was not promoted.", checks)
    crown(version, champion, decision)
    return Decision(True, f"{version} is now the champion{', by force' * bool(failed)}.", checks)


def _against_champion(version: Version, predictor: Predictor, champion: Version, gate: GateSettings) -> Check:
    ours, theirs = (Run(one.store, one.run_id).evidence() for one in (version, champion))
    if ours and ours.parent_run == champion.run_id:  # an update has its parent's risks for its own rows
        theirs = replace(ours, candidates=[replace(ours.candidates[0], risk=ours.parent_risk)])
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
    visit: Visit,
    version: Version,
    predictor: Predictor,
    champion: Version | None,
    gate: GateSettings,
) -> list[Check]:
    site, models = visit.read(), {version: predictor} | ({champion: champion.load()} if champion else {})
    cohorts = [
        scored_by(model.waiving(visit.waive), Run(one.store, one.run_id).evidence(), site)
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
    distinct = ~ours.patients.copies
    common = in_common(cohorts, [cohort.rows.usable & ~cohort.patients.copies for cohort in cohorts])
    # That the champion is for fewer people, or cannot take a blank, is no reason to refuse its successor.
    theirs = cohorts[-1]
    refused = ~theirs.rows.usable & ~theirs.schema.lacks_unaveraged(theirs.rows.values)
    judged = distinct & ours.rows.usable & ~np.isin(ours.flow.positions, theirs.flow.positions[refused])
    enough = ours.enough(common[0]) and judged.sum() >= 0.9 * distinct.sum()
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
            new, old = (
                cohort.predictions(rows, predictor.threshold)
                for cohort, rows in zip(cohorts, common, strict=True)
            )
            checks.append(
                champion_check(compare([new], [old], predictor.threshold).difference["log_loss"], gate)
            )
    return checks
