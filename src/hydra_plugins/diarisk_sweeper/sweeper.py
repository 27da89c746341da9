"""Hydra's sweep grammar as a plan for diarisk: a grid, or ranges for Optuna to search.

Hydra imports every plugin at every start, so this module imports nothing heavy.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, QuotedString, RangeSweep
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


@dataclass(frozen=True)
class Plan:
    """`searching` is true if the config asks for a sweep, or any range is an interval."""

    fixed: list[str]
    varied: list[Override]
    searching: bool

    def grid(self) -> list[list[str]]:
        axes = [
            [f"{one.get_key_element()}={value}" for value in one.sweep_string_iterator()]
            for one in self.varied
        ]
        return [list(point) for point in product(*axes)]

    def ranges(self) -> dict[str, dict[str, Any]]:
        """In the form of a learner's `space`."""
        return {one.key_or_group: _range(one) for one in self.varied}


def _range(override: Override) -> dict[str, Any]:
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        return {"low": sweep.start, "high": sweep.end, "log": "log" in sweep.tags}
    values = [value.text if isinstance(value, QuotedString) else value for value in override.sweep_iterator()]
    if isinstance(sweep, RangeSweep) and isinstance(sweep.step, int) and sweep.step > 0 and values:
        return {"low": values[0], "high": values[-1], "step": sweep.step}
    return {"choices": values}


class DiariskSweeper(Sweeper):
    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.task, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> Any:
        overrides = OverridesParser.create().parse_overrides(arguments)
        varied = [override for override in overrides if override.is_sweep_override()]
        fixed = [str(override.input_line) for override in overrides if not override.is_sweep_override()]
        asked = bool(self.config and self.config.sweep.search)
        return self.task(Plan(fixed, varied, asked or any(one.is_interval_sweep() for one in varied)))


ConfigStore.instance().store("diarisk", {"_target_": f"{__name__}.DiariskSweeper"}, group="hydra/sweeper")
