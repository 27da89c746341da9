"""A sweep's Optuna study: it resumes after a kill, and several machines can share it."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial, TrialState
from optuna.trial import Trial as Trial
from sqlalchemy.exc import SQLAlchemyError

from diarisk.config.settings import SweepSettings
from diarisk.errors import DiariskError, redacted
from diarisk.files import replacing, writable_folder
from diarisk.models.tuning import distribution
from diarisk.tracking.runs import has_ended, this_process
from diarisk.tracking.servers import require_reachable
from diarisk.tracking.store import sqlite_uri


class Search:
    def __init__(
        self, name: str, space: dict[str, dict[str, Any]], settings: SweepSettings, seed: int
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.space = {key: distribution(key, entry) for key, entry in space.items()}
        self.settings, self.seed = settings, seed
        self.study = optuna.create_study(
            storage=_storage(settings.storage), study_name=name, load_if_exists=True
        )
        self.asked: set[int] = set()
        for trial in self._trials(TrialState.RUNNING):
            began = trial.datetime_start.timestamp() if trial.datetime_start else time.time()
            owner = trial.user_attrs.get("process", "")
            if (
                owner == this_process()
                or has_ended(owner)
                or time.time() - began > 60 * settings.patience_minutes
            ):
                self.study.tell(
                    trial.number, state=TrialState.PRUNED, skip_if_finished=True
                )  # lost, not failed

    def _trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=states)

    def remaining(self) -> int:
        return max(
            0,
            self.settings.trials
            - len(self._trials(TrialState.COMPLETE, TrialState.FAIL, TrialState.RUNNING)),
        )

    def batches(self) -> Iterator[list[Trial]]:
        """Trials to run side by side. The batch size, not the number of workers, decides what is tried."""
        while count := min(self.settings.batch, self.remaining()):
            yield [self._ask() for _ in range(count)]

    def _ask(self) -> Trial:
        # Queued first, so that a trial has an owner from the moment that it runs.
        self.study.enqueue_trial({}, {"process": this_process()})
        trial = self.study.ask()
        trial.set_user_attr("process", this_process())  # it may have been queued by another machine
        # Seeded by the trial's number, so that neither a resumed sweep nor a second machine repeats a draw.
        self.study.sampler = optuna.samplers.TPESampler(seed=(self.seed * 100_003 + trial.number) % 2**32)
        for name, entry in self.space.items():
            _suggest(trial, name, entry)
        self.asked.add(trial.number)
        return trial

    def tell(self, trial: Trial, loss: float | None, **notes: str) -> None:
        for key, note in notes.items():
            trial.set_user_attr(key, note[:1000])
        self.study.tell(trial, loss, TrialState.FAIL if loss is None else None, skip_if_finished=True)

    def complete(self) -> list[FrozenTrial]:
        """The best first."""
        if not (trials := self._trials(TrialState.COMPLETE)) and not self._trials(TrialState.RUNNING):
            raise DiariskError(f"Every trial failed. The last: {self.failed()[-1].user_attrs['error']}")
        return sorted(trials, key=lambda trial: (trial.value, trial.number))

    def failed(self) -> list[FrozenTrial]:
        return self._trials(TrialState.FAIL)

    def claim_finish(self) -> bool:
        """Of several machines, the one whose trial ended last studies the winner."""
        if self._trials(TrialState.RUNNING):
            return False
        last = max(
            self._trials(TrialState.COMPLETE, TrialState.FAIL), key=lambda trial: trial.datetime_complete or 0
        )
        return last.number in self.asked or not self.asked

    def losses(self) -> dict[int, float]:
        return {trial.number: trial.values[0] for trial in self._trials(TrialState.COMPLETE)}

    def importance(self) -> dict[str, float]:
        return (
            optuna.importance.get_param_importances(self.study)
            if len(set(self.losses().values())) > 2
            else {}
        )

    def remembered(self, key: str) -> str | None:
        return self.study.user_attrs.get(key)

    def remember(self, key: str, value: str) -> None:
        self.study.set_user_attr(key, value)


def _suggest(trial: Trial, name: str, entry: Any) -> None:
    if isinstance(entry, optuna.distributions.CategoricalDistribution):
        trial.suggest_categorical(name, entry.choices)
    else:
        suggest: Any = (
            trial.suggest_int
            if isinstance(entry, optuna.distributions.IntDistribution)
            else trial.suggest_float
        )
        suggest(name, entry.low, entry.high, step=entry.step, log=entry.log)


def _storage(url: str | None) -> optuna.storages.BaseStorage:
    if url is None:
        database = writable_folder(Path("mlruns").resolve()) / "optuna.db"
        with FileLock(database.with_suffix(".lock")):
            if not database.exists():
                with replacing(database) as draft:
                    optuna.storages.RDBStorage(sqlite_uri(draft)).engine.dispose()
        return optuna.storages.RDBStorage(
            sqlite_uri(database), engine_kwargs={"connect_args": {"timeout": 60}}
        )
    require_reachable(url, "Optuna's storage (sweep.storage)")
    url = url.replace("postgresql://", "postgresql+psycopg://")
    try:
        try:
            return optuna.storages.RDBStorage(url)
        except SQLAlchemyError:
            time.sleep(2)  # another machine may be creating the tables this very moment
            return optuna.storages.RDBStorage(url)
    except ImportError as error:
        raise DiariskError(
            "sweep.storage needs its database's driver. For PostgreSQL, install the `postgres` extra."
        ) from error
    except SQLAlchemyError as error:
        raise DiariskError(f"Cannot open sweep.storage: {redacted(str(error)).splitlines()[0]}") from None
