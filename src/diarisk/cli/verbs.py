"""One function for each verb. Each calls a workflow and prints what came of it."""

import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from diarisk.errors import DiariskError, counted

if TYPE_CHECKING:
    from diarisk.workflows.visiting import Visit


def _visit(given: Namespace) -> Visit:
    from diarisk.workflows.visiting import Visit

    reading = ("target", "positive", "negative", "id", "where", "path", "sheet", "encoding")
    weighing = ("prevalence", "time", "time_unit", "competing", "weight", "cluster", "strata")
    changes = {key: getattr(given, key, None) for key in (*reading, *weighing)}
    changes |= {"rename": dict(given.rename or ()), "units": dict(given.unit or ())}
    return Visit(given.source, changes, tuple(given.waive))


def _overrides(given: Namespace) -> list[str]:
    return [*given.overrides, *["replace=true"] * given.replace]


def version(given: Namespace) -> None:
    from importlib.metadata import version

    print(f"diarisk {version('diarisk')}")


def train(given: Namespace) -> int:
    from diarisk.config.compose import as_yaml
    from diarisk.config.overrides import from_command_line
    from diarisk.workflows.jobs import Training

    training = Training.of(from_command_line(_overrides(given), given.multirun), given.multirun)
    if given.show:
        print(as_yaml(training.settings))
        return 0
    from diarisk import progress
    from diarisk.cli import printing
    from diarisk.workflows.study import Study

    with progress.shown():
        done = training.run()
    if isinstance(done, tuple):
        printing.leaderboard(*done)
        return int(any(isinstance(job.outcome, str) for job in done[0]))
    if isinstance(done, Study):
        printing.study(done)
    else:
        printing.sweep(done)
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
    from diarisk.cli import printing_visits
    from diarisk.workflows.validate import validate

    with progress.shown():
        validation = validate(given.model, _visit(given), given.out, given.replace)
    printing_visits.validation(validation)


def compare(given: Namespace) -> None:
    from diarisk.cli import printing, printing_visits

    if given.source:
        from diarisk.workflows.compare_on import compare_on

        printing_visits.comparison(compare_on(given.models, _visit(given), given.out, given.replace))
    else:
        from diarisk.workflows.compare import compare_models

        printing.rankings(compare_models(given.models, given.out, given.replace))


def update(given: Namespace) -> None:
    from diarisk.cli import printing_visits
    from diarisk.workflows.update import update
    from diarisk.workflows.updating import Request

    request = Request(given.method, given.threshold, given.sensitivity, given.name)
    visit = _visit(given) if given.source else None
    printing_visits.update(update(given.model, visit, request, given.out, given.replace, tuple(given.waive)))


def monitor(given: Namespace) -> int:
    from diarisk.cli import printing_visits
    from diarisk.workflows.monitor import monitor

    done = monitor(given.model, _visit(given), given.date, given.out, given.replace)
    printing_visits.monitoring(done)
    return int(any(batch.alarms for batch in done.batches))


def promote(given: Namespace) -> int:
    from diarisk.cli import printing
    from diarisk.workflows.promote import promote

    decision = promote(given.model, _visit(given) if given.source else None, given.force)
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
        scored = predict(given.model, _visit(given), given.out, given.explain, given.replace)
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
        given.waive,
    )


def ui(given: Namespace) -> None:
    from diarisk.workflows.ui import ui_command

    command, environment = ui_command(given.port)
    print(f"The MLflow UI is starting at http://127.0.0.1:{given.port}. Stop it with Ctrl+C.", flush=True)
    os.execve(command[0], command, environment)
