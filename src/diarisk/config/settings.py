"""Every key of a study's config, with its type and default. docs/config.md describes them."""

from dataclasses import dataclass, field
from typing import Any

from diarisk.errors import DiariskError, unknown

ENCODED_KEY = "hex-encoded-"  # marks a column's name that came through the command line
PER_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25}


def _decoded(key: object) -> str:
    text = str(key)
    return bytes.fromhex(text.removeprefix(ENCODED_KEY)).decode() if text.startswith(ENCODED_KEY) else text


def _choose(key: str, value: str, *valid: str) -> None:
    if value not in valid:
        raise unknown(key, value, valid)


def require(key: str, value: object, sound: bool, rule: str) -> None:
    if not sound:
        raise DiariskError(f"{key} is {value}, but it must be {rule}.")


def _numbers(key: str, values: list[Any]) -> list[float]:
    try:
        return [float(value) for value in values]
    except TypeError, ValueError:
        raise DiariskError(f"{key} is {values}, but it must be a list of numbers.") from None


@dataclass
class DataSettings:
    """Where a cohort is, and what its columns mean."""

    name: str | None = None
    path: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    source: str = ""
    target: str | None = None
    positive: Any = None
    negative: Any = None
    outcome: str = "existing"
    prevalence: float | None = None
    time: Any = None
    time_unit: str | None = None
    horizon: float | None = None
    competing: list[str] = field(default_factory=list)
    weight: str | None = None
    cluster: str | None = None
    strata: str | None = None
    id: str | None = None
    where: list[str] = field(default_factory=list)
    sample: list[str] = field(default_factory=list)
    complete_cases: bool = False
    repeats: str = "once"
    predictors: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    defines_outcome: list[str] = field(default_factory=list)
    accept: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    zero_is_missing: list[str] = field(default_factory=list)
    # The keys are columns' names, which YAML may have read as a number or as false.
    missing_codes: dict[Any, list[Any]] = field(default_factory=dict)
    ranges: dict[Any, list[Any]] = field(default_factory=dict)
    units: dict[Any, str] = field(default_factory=dict)
    rename: dict[Any, str] = field(default_factory=dict)
    recode: dict[Any, dict[Any, Any]] = field(default_factory=dict)
    labels: dict[Any, str] = field(default_factory=dict)
    sex: str = "sex"
    male: str = "male"
    subgroups: list[str] | None = None
    bands: dict[Any, list[Any]] = field(default_factory=dict)
    score_items: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _choose("data.outcome", self.outcome, "existing", "undiagnosed", "future")
        _choose("data.repeats", self.repeats, "once", "together", "leaky")
        _choose("data.time_unit", self.time_unit or "years", *PER_YEAR)
        years = self.horizon
        require(
            "data.horizon",
            years,
            years is None or 0 < years <= 100,
            "a number of years, above 0 and up to 100",
        )
        share = self.prevalence
        require("data.prevalence", share, share is None or 0 < share < 1, "a share between 0 and 1")
        for key in ("missing_codes", "ranges", "units", "rename", "recode", "labels", "bands", "score_items"):
            setattr(self, key, {_decoded(name): entry for name, entry in getattr(self, key).items()})
        self.ranges = {name: _numbers(f"data.ranges.{name}", ends) for name, ends in self.ranges.items()}
        self.bands = {name: _numbers(f"data.bands.{name}", cuts) for name, cuts in self.bands.items()}
        for name, ends in self.ranges.items():
            require(f"data.ranges.{name}", ends, len(ends) == 2 and ends[0] < ends[1], "[low, high]")


@dataclass
class ValidationSettings:
    kind: str = "cv"
    folds: int = 5
    repeats: int = 1
    test_share: float = 0.2
    column: str | None = None
    resamples: int = 1000

    def __post_init__(self) -> None:
        _choose("validation.kind", self.kind, "cv", "holdout", "by_column")
        require("validation.folds", self.folds, self.folds >= 2, "2 or more")
        require("validation.repeats", self.repeats, self.repeats >= 1, "1 or more")
        require("validation.test_share", self.test_share, 0 < self.test_share <= 0.5, "above 0, up to 0.5")
        require("validation.resamples", self.resamples, self.resamples >= 100, "100 or more")
        for key, kind in (("folds", "cv"), ("test_share", "holdout"), ("column", "by_column")):
            if self.kind != kind and getattr(self, key) != getattr(ValidationSettings, key):
                raise DiariskError(f"validation.{key} has no effect without validation={kind}.")
        if self.kind == "by_column" and not self.column:
            raise DiariskError("Name the site or period column to leave out: validation.column=NAME.")


@dataclass
class Variant:
    """The stack for some levels of `model.by`. `levels` lists the spellings that it answers to."""

    levels: list[str]
    use: list[str]
    meta: str


@dataclass
class ModelSettings:
    name: str = "ensemble"
    learners: list[str] = field(default_factory=list)
    combine: Any = "blend"
    folds: int = 5
    recalibrate: bool = True
    meta: str = "logistic"
    use: list[str] = field(default_factory=list)
    passthrough: bool = False
    compare_metas: list[str] = field(default_factory=list)
    cutoff: float = 0.9
    by: str | None = None
    variants: list[Variant] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (isinstance(self.combine, dict) and "_target_" in self.combine):
            _choose("model.combine", self.combine, "blend", "stack", "cascade")
        require("model.learners", self.learners, bool(self.learners), "a list of at least one learner")
        require("model.folds", self.folds, self.folds >= 2, "2 or more")
        require("model.cutoff", self.cutoff, 0 < self.cutoff < 1, "a risk between 0 and 1")


@dataclass
class ExplainSettings:
    rows: int = 300
    background: int = 32
    member: str | None = None
    dependence: list[str] = field(default_factory=list)
    pairs: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        require("explain.rows", self.rows, self.rows >= 10, "10 or more")
        require("explain.background", self.background, self.background >= 1, "1 or more")
        require("explain.pairs", self.pairs, all(len(pair) == 2 for pair in self.pairs), "like [[a,b],[a,c]]")


@dataclass
class SweepSettings:
    learners: list[str] = field(default_factory=list)
    search: bool = False
    trials: int = 30
    batch: int = 4
    storage: str | None = None
    patience_minutes: float = 60.0

    def __post_init__(self) -> None:
        require("sweep.trials", self.trials, self.trials >= 1, "1 or more")
        require("sweep.batch", self.batch, self.batch >= 1, "1 or more")


@dataclass
class ComputeSettings:
    workers: int = -1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        require("compute.workers", self.workers, self.workers == -1 or self.workers > 0, "positive, or -1")


@dataclass
class ScoreSettings:
    """A point score. Each item lists `[from this value, points]`; a yes is 1."""

    title: str
    positive_from: float
    items: dict[str, list[Any]]

    def __post_init__(self) -> None:
        for name, steps in self.items.items():
            require(
                f"score item {name}",
                steps,
                all(len(_numbers(name, step)) == 2 for step in steps),
                "like [[40, 1]]",
            )


@dataclass
class Settings:
    """A whole study. The untyped parts are constructor calls, which check their own arguments."""

    name: str | None = None
    out: str | None = None
    replace: bool = False
    seed: int = 0
    method: str | None = None
    data: DataSettings = field(default_factory=DataSettings)
    model: ModelSettings = field(default_factory=lambda: ModelSettings(learners=["logistic"]))
    learner: dict[str, Any] = field(default_factory=dict)
    impute: dict[str, Any] = field(default_factory=dict)
    select: dict[str, Any] = field(default_factory=dict)
    balance: dict[str, Any] = field(default_factory=dict)
    threshold: dict[str, Any] = field(default_factory=dict)
    tune: dict[str, Any] = field(default_factory=dict)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
    explain: ExplainSettings = field(default_factory=ExplainSettings)
    score: dict[str, ScoreSettings] = field(default_factory=dict)
    sweep: SweepSettings = field(default_factory=SweepSettings)
    compute: ComputeSettings = field(default_factory=ComputeSettings)

    def __post_init__(self) -> None:
        require("seed", self.seed, 0 <= self.seed < 2**31, "from 0 to 2,147,483,647")
