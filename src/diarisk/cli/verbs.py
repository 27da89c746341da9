"""One function for each verb. Each calls a workflow and prints what came of it."""

import os
import sys
from argparse import Namespace
from typing import Any

from diarisk.errors import DiariskError, counted


def _flags(given: Namespace) -> dict[str, Any]:
    reading = ("target", "positive", "negative", "id", "where", "sheet", "encoding")
    weighing = ("prevalence", "time", "time_unit", "competing", "weight", "cluster", "strata")
    return {key: getattr(given, key) for key in (*reading, *weighing)}


def _overrides(given: Namespace) -> list[str]:
    return [*given.overrides, *["replace=true"] * given.replace]


def version(given: Namespace) -> None:
    from importlib.metadata import version

    print(f"diarisk {version('diarisk')}")


def train(given: Namespace) -> int:
    from diarisk.config.compose import as_yaml, compose, multirun
    from diarisk.config.overrides import from_command_line

    overrides = from_command_line(_overrides(given), given.multirun)
    plan = multirun(overrides) if given.multirun else None
    settings = compose(plan.fixed if plan else overrides)
    if given.show:
        print(as_yaml(settings))
        return 0
    from diarisk import progress
    from diarisk.cli import printing

    if settings.sweep.search or (plan and plan.searching):
        from diarisk.workflows.sweep import sweep

        with progress.shown():
            swept = sweep(plan.fixed if plan else overrides, plan.ranges() if plan else {})
        printing.sweep(swept)
    elif plan:
        from diarisk.workflows.grid import run_grid

        with progress.shown():
            jobs, out = run_grid(plan.fixed, plan.grid())
        printing.leaderboard(jobs, out)
        return int(any(isinstance(job.outcome, str) for job in jobs))
    else:
        from diarisk.workflows.train import train

        with progress.shown():
            study = train(settings)
        printing.study(study)
    return 0


def audit(given: Namespace) -> None:
    from diarisk.config.compose import as_yaml, compose
    from diarisk.config.overrides import from_command_line

    settings = compose(from_command_line(_overrides(given)))
    if given.show:
        print(as_yaml(settings))
        return
    from diarisk import progress
    from diarisk.cli import printing
    from diarisk.workflows.audit import run_audit

    with progress.shown():
        audited, out = run_audit(settings)
    printing.audit(audited, out)
    if audited.stops:
        raise DiariskError(
            f"{counted(len(audited.stops), 'finding')} would stop a study. The remedies are above."
        )


def fetch(given: Namespace) -> None:
    from diarisk import progress
    from diarisk.workflows.fetch import fetch

    with progress.shown():
        files = fetch(given.source)
    print("\n".join(f"{path} is in place, and its checksum is right." for path in files))


def reproduce(given: Namespace) -> None:
    from diarisk import progress
    from diarisk.cli import printing
    from diarisk.workflows.reproduce import reproduce

    with progress.shown():
        summary = reproduce(given.out, given.stage)
    if summary:
        printing.reproduction(summary, given.out)


def validate(given: Namespace) -> None:
    from diarisk import progress
    from diarisk.cli import printing
    from diarisk.workflows.validate import validate

    with progress.shown():
        validation = validate(given.model, given.source, given.out, _flags(given), given.replace)
    printing.validation(validation)


def compare(given: Namespace) -> None:
    if len(given.models) < 2:
        raise DiariskError("Name at least two models to compare.")
    from diarisk.cli import printing
    from diarisk.workflows.compare import compare_models

    printing.rankings(compare_models(given.models))


def promote(given: Namespace) -> int:
    from diarisk.cli import printing
    from diarisk.workflows.promote import promote

    decision = promote(given.model, given.on, given.force, _flags(given))
    printing.decision(decision)
    return int(not decision.promoted)


def rollback(given: Namespace) -> None:
    from diarisk.tracking.registry import roll_back

    was, now = roll_back(given.name)
    print(f"{now} is the champion again, in place of {was}.")


def predict(given: Namespace) -> None:
    from diarisk import progress
    from diarisk.cli import printing
    from diarisk.data.reading.writer import write_delimited
    from diarisk.workflows.predict import predict

    with progress.shown():
        scored = predict(
            given.model, given.file, given.out, given.explain, given.sheet, given.encoding, given.replace
        )
    if not given.out:
        write_delimited(scored.table, sys.stdout)
    print(printing.scored(scored, given.out), file=sys.stdout if given.out else sys.stderr)


def serve(given: Namespace) -> None:
    from diarisk.workflows.serve import serve

    serve(
        given.model,
        given.host,
        given.port,
        os.environ.get("DIARISK_TOKEN"),
        lambda words: print(words, flush=True),
    )


def ui(given: Namespace) -> None:
    from diarisk.workflows.ui import ui_command

    command, environment = ui_command(given.port)
    print(f"The MLflow UI is starting at http://127.0.0.1:{given.port}. Stop it with Ctrl+C.", flush=True)
    os.execve(command[0], command, environment)
