"""Following an alias, so that a promotion or a rollback needs no restart."""

import logging
import threading
from collections.abc import Collection

from diarisk.errors import redacted
from diarisk.scoring.predictor import Predictor
from diarisk.tracking.loading import load
from diarisk.tracking.model_format import is_folder
from diarisk.tracking.registry import find_version

_SECONDS = 1.0
_log = logging.getLogger("uvicorn.error")


class Following:
    """`current` is swapped whole, so a request that has read it sees one model from start to end."""

    def __init__(self, model: str, waive: Collection[str] = ()) -> None:
        self.model, self.waive, self.stopped = model, waive, threading.Event()
        self.store = None if is_folder(model) else find_version(model).store
        self.current: Predictor = load(model, waive)
        self.problem = ""

    def watch(self) -> None:
        while self.store and not self.stopped.wait(_SECONDS * (5 if self.problem else 1)):
            try:
                version = find_version(self.model, self.store)
                if str(version) != self.current.label:
                    self.current = version.load().waiving(self.waive)
                    _log.warning("Now serving %s.", version)
                self.problem = ""
            except Exception as error:  # noqa: BLE001 - whatever went wrong, the working model stays
                if (problem := redacted(str(error))) != self.problem:
                    _log.warning("Keeping %s: %s", self.current.label, problem)
                self.problem = problem
