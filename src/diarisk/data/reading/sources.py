"""Where a dataset's file is: inside the package, in the workspace's `data/`, or wherever the user says."""

from pathlib import Path

from diarisk.config.settings import DataSettings
from diarisk.data.reading.reader import Source, read_table
from diarisk.data.reading.unpacking import inner_name
from diarisk.errors import DiariskError

FETCHED = ("pima.csv", "frankfurt.csv", "early_stage.csv", "nagala.csv", "nhanes.csv")
FOLDER = Path("data")


class NotFetchedError(DiariskError):
    """A public dataset that `diarisk fetch` would bring."""


def locate(settings: DataSettings) -> Path:
    if not settings.path:
        raise DiariskError("Say where the cohort is, with data.path=FILE.")
    if settings.path.startswith("packaged:"):
        return Path(__file__).parents[1] / "cohorts" / settings.path.removeprefix("packaged:")
    path = Path(settings.path).expanduser()
    if path.parent == FOLDER and path.name in FETCHED and not path.exists():
        raise NotFetchedError(f"{path} is not here yet. Run `diarisk fetch` to download the public datasets.")
    return path


def read_source(settings: DataSettings) -> Source:
    return read_table(locate(settings), settings.sheet, settings.encoding)


def dataset_name(settings: DataSettings) -> str:
    return settings.name or inner_name(Path(settings.path or "cohort")).stem
