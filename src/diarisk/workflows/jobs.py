"""What a set of overrides asks `train` for: a study, a sweep or a grid. The command and Python share it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from diarisk.config.compose import compose, multirun
from diarisk.config.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from diarisk.workflows.grid import Job
    from diarisk.workflows.study import Study
    from diarisk.workflows.sweep import Sweep
    from hydra_plugins.diarisk_sweeper.sweeper import Plan


@dataclass(frozen=True, eq=False)
class Training:
    settings: Settings
    fixed: list[str]
    plan: Plan | None

    @classmethod
    def of(cls, overrides: list[str], several: bool) -> Self:
        """`several` lets an override give a range, or several values."""
        plan = multirun(overrides) if several else None
        fixed = plan.fixed if plan else overrides
        return cls(compose(fixed), fixed, plan)

    @property
    def is_sweep(self) -> bool:
        return self.settings.sweep.search or bool(self.plan and self.plan.searching)

    def run(self, table: pd.DataFrame | None = None) -> Study | Sweep | tuple[list[Job], Path]:
        if self.is_sweep:
            from diarisk.workflows.sweep import sweep

            return sweep(self.settings, self.fixed, self.plan.ranges() if self.plan else {}, table)
        if self.plan and table is None:
            from diarisk.workflows.grid import run_grid

            return run_grid(self.fixed, self.plan.grid())
        from diarisk.workflows.train import train

        return train(self.settings, table)
