"""Where config files are. A workspace's `conf/` wins over the packaged one."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
PACKAGED = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def folders() -> list[Path]:
    """Later ones win."""
    return [PACKAGED, Path("conf").resolve()]


def standalone_file(name: str) -> Path:
    return next(path for folder in reversed(folders()) if (path := folder / f"{name}.yaml").is_file())
